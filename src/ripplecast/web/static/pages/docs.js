// The HTTP API's reference, drawn from its OpenAPI description.
import { badge, card, eventually, h, table } from "/views/dom.js";
import { t } from "/views/language.js";
import { heading } from "../controls.js";

export function docsPage() {
  const description = fetch("/openapi.json").then((response) => response.json());
  const hint = t("Send and receive JSON. A refusal is a 4xx whose body has the error and the field at fault.");
  return [heading(t("HTTP API"), hint, h("a.button", { href: "/openapi.json" }, "openapi.json")), eventually(description, reference)];
}

function reference({ paths, components }) {
  const operations = Object.entries(paths).flatMap(([path, methods]) => Object.entries(methods).map(([method, rest]) => ({ path, method: method.toUpperCase(), ...rest })));
  const groups = Map.groupBy(operations, (operation) => operation.tags[0]);
  return [...groups].map(([tag, members]) => card(tag, null, h("div", members.map((one) => entry(one, components.schemas)))));
}

function entry(operation, schemas) {
  const content = operation.requestBody?.content ?? {};
  const inAddress = (operation.parameters ?? []).map((one) => ({ description: one.description, ...flattened(one.schema), name: one.name, required: one.required }));
  const inBody = content["application/json"] ? fieldsOf(content["application/json"].schema, schemas) : [];
  const columns = [
    { title: t("Field"), cell: (one) => [h("code.name", one.name), one.required && badge(t("required"))] },
    { title: t("Type"), cell: (one) => h("span.hint", one.enum?.join(" | ") ?? (one.type === "array" ? `${one.items.type ?? "object"}[]` : one.type)) },
    { title: t("Default"), cell: (one) => (one.default == null ? null : h("code", JSON.stringify(one.default))) },
    { title: t("Meaning"), cell: (one) => one.description && coded(one.description) },
  ];
  const fields = [...inAddress, ...inBody];
  return h(
    "details.operation",
    h("summary", h("code", h("b", operation.method), " ", operation.path), h("p.hint", coded(operation.description))),
    h("div.slot", fields.length > 0 && table(fields, columns), h("pre", example(operation, inAddress, inBody, content))),
  );
}

function flattened({ anyOf, ...rest }) {
  return { ...anyOf?.[0], ...rest };
}

function fieldsOf(reference, schemas, prefix = "") {
  const { properties, required = [] } = schemas[reference.$ref.split("/").pop()];
  const each = Object.entries(properties).map(([name, schema]) => {
    const own = { ...flattened(schema), name: prefix + name, required: required.includes(name) };
    return [own, ...(own.items?.$ref ? fieldsOf(own.items, schemas, `${name}[].`) : [])];
  });
  return each.sort(([a], [b]) => b.required - a.required).flat();
}

function coded(text) {
  return text.split("`").map((part, place) => (place % 2 ? h("code", part) : part));
}

function example({ method, path }, inAddress, inBody, content) {
  const needed = (fields) => fields.filter((one) => one.required && !one.name.includes(".") && !path.includes(`{${one.name}}`));
  const query = needed(inAddress).map((one) => `${one.name}=…`).join("&");
  const body = Object.fromEntries(needed(inBody).map((one) => [one.name, one.type === "array" ? [] : "…"]));
  const data = inBody.length ? ` --json '${JSON.stringify(body)}'` : content["application/octet-stream"] ? " --data-binary @FILE" : "";
  return `curl ${method === "DELETE" ? "-X DELETE " : ""}'${location.origin}${path}${query && "?"}${query}'${data}`;
}
