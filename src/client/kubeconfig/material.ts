import { decodeBase64 } from '../../model/text.ts';
import type { InlineOrFile } from './profile.ts';
import type { Section } from './section.ts';

/** The file that a field names, if it is set. */
export function fileMaterial(section: Section, key: string): InlineOrFile | undefined {
  const path = section.text(key);
  if (path === undefined) return undefined;
  return { type: 'file', path, kubeconfig: section.file, origin: `${section.where(key)}: ${key}` };
}

/** PEM text, from the file that the field `key` names, or from the base64 in the field `key`-data. */
export function pemMaterial(section: Section, key: string): InlineOrFile | undefined {
  const dataKey = `${key}-data`;
  const data = section.text(dataKey);
  if (data === undefined) {
    // Error messages show the path, so refuse a private key that was pasted in its place.
    if (/-----BEGIN|^LS0tLS1/.test(section.text(key) ?? '')) {
      throw section.error(key, `${key} takes a path; put the content in ${dataKey}, as base64`);
    }
    return fileMaterial(section, key);
  }
  if (section.has(key)) throw section.error(key, `${key} and ${dataKey} are both set; remove one`);
  const text = decodeBase64(data);
  if (text === undefined) throw section.error(dataKey, `${dataKey} is not base64; encode the whole PEM file`);
  return { type: 'inline', text, origin: `${section.where(dataKey)}: ${dataKey}` };
}
