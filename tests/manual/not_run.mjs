// The commands that would change the machine, or take minutes. Each has the file that does the same under test, or
// that it relies on, and the text which that file must hold.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";

import { checkout, read } from "./checkout.mjs";

const packaging = "tests/packaging/packaging_test";

/** @type {[RegExp, (...groups: string[]) => [file: string, ...texts: string[]]][]} */
const notRun = [
  [/^(\w+)=\d+ (\w+)=\d+ scripts\/test -R Faults\.(\w+)$/, (...words) => ["tests/faults/faults_test.cpp", ...words]],
  [/^((?:\w+=\S+ )*)((?:scripts|tests\/bench)\/\w+)(.*)/, (env, file, words) =>
    [file, "#!", ...`${env} ${words}`.match(/\w+(?==)|(?<= )-*[a-z][\w-]*(?= |$)/g) ?? []]],
  [/^sudo apt-get install ([a-z][-\w ]*)$/, (names) => ["scripts/test", ...names.split(" ")]],
  [/^\(cd build && cpack\)$|^sudo apt-get install \.\/build\/daysync_\*\.deb$/, () => [packaging, "cpack", "daysync_*.deb"]],
  [/^sudo (cmake --install|systemd-sysusers)( build)?$/, (command) => [packaging, command]],
  [/^sudo chgrp (\w+) (\S+) && sudo chmod (\d+) \2$/, (...words) => ["cmake/debian/postinst", ...words]],
  [/^sudo systemctl (?:enable --now|edit|reload|restart) (\w+)$/, (unit) => [`systemd/${unit}.service`, "[Install]"]],
  [/^(?:sudo install -m 600 \/dev\/null|sudoedit) (\S+)$/, (file) => ["docs/service.md", `LoadCredential=rds:${file}`]],
];

/** Whether the list has the command. Throws if what should cover it does not. @param {string} command */
export function coveredElsewhere(command) {
  const words = command.replace(/\s+#.*/, "");
  const [pattern, cover] = notRun.find(([one]) => one.test(words)) ?? [];
  if (!pattern) return false;
  const [file, ...texts] = cover(...words.match(pattern).slice(1));
  assert(fs.existsSync(path.join(checkout, file)), `\`${words}\` needs ${file}`);
  for (const text of texts) assert(read(file).includes(text), `\`${words}\` is not run, and ${file} lacks "${text}"`);
  return true;
}
