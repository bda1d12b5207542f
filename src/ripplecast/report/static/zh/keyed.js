export const KEYED = {};
