import { parseTemplate } from '../formats/template.js';
import { warning, withNames, type KnownFields, type Problems } from './problems.js';
import type { ExtractionSpec } from './spec.js';

export function* checkTemplate({ template, match }: ExtractionSpec): Problems {
  if (template === undefined) return;
  const path = ['template'];
  const { fields, joined } = parseTemplate(template);
  if (match !== undefined) {
    const hint = "keep one; a metric's own match, when or if can still select lines";
    yield { path, message: 'template and match do not go together', hint };
  }
  if (fields.length === 0) {
    const hint = `write $name for each, as in '$client [$time] "$request" $status'`;
    yield { path, message: 'the template has no field', hint };
  }
  for (const { name, to } of joined) {
    const message = `nothing stands between $${to} and $${name}, so $${to} takes the text of both`;
    yield warning(path, message, `remove $${name}`);
  }
}

export function withTemplateOf(fields: KnownFields, { template }: ExtractionSpec): KnownFields {
  if (template === undefined) return fields;
  const names = parseTemplate(template).fields.map(({ name }) => name);
  // A template without fields is one problem, not one for each that is wanted.
  return names.length > 0 ? withNames(fields, names, true) : { ...fields, others: 'any' };
}
