export const INTERFACE = {};
