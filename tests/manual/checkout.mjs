// The checkout, its binary and its schema.

import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";

export const binary = path.resolve(process.env.DAYSYNC_BINARY ?? "build/daysync");
export const checkout = path.resolve(import.meta.dirname, "../..");

/** @param {string} name */
export const read = (name) => fs.readFileSync(path.join(checkout, name), "utf8");

/**
 * Debian's validator, on each text as YAML 1.2 and as YAML 1.1.
 * @param {string[]} texts
 * @returns {{document: any, errors: string[], errorsInYaml11: string[]}[]}
 */
export function validate(texts) {
  const words = ["tests/manual/validate.py", "etc/daysync.schema.json"];
  return JSON.parse(execFileSync("/usr/bin/python3", words, { cwd: checkout, input: JSON.stringify(texts) }));
}
