// Writes dataset_builder/markup/katex_commands.txt by trying each command that KaTeX's source names.
// Usage: node benchmarks/katex_commands.js path/to/node_modules/katex
const fs = require("fs");
const path = require("path");

const folder = path.resolve(process.argv[2]);
const katex = require(folder);

// Commands that program TeX, colour text or reach outside the formula have no place in a label.
const UNFIT = new RegExp(
  "^(html.*|href|url|includegraphics|message|errmessage|show|.*def|.*let|.*command|global|long|noexpand|" +
    "expandafter|TextOrMath|[be]group|DOTS.|verb|tag|char|over|atop|choose|brace|brack|above|[Ss]et|Braket|" +
    "phase|angln?|sout|reflectbox|textcircled|hline|hdashline|.*color.*|ka(Blue|Green)|" +
    "(blue|orange|pink|red|green|gray|purple|teal|gold|maroon|mint)[A-I]?)$",
);

function printed(tex) {
  try {
    const mathml = katex.renderToString(tex, { output: "mathml", strict: "ignore" });
    return mathml
      .replace(/<annotation.*<\/annotation>|<[^>]*>|[\s\u2061-\u2064]/gs, "")
      .replace(/&lt;/g, "<")
      .replace(/&gt;/g, ">")
      .replace(/&amp;/g, "&");
  } catch {
    return null;
  }
}

const source = fs.readFileSync(path.join(folder, "dist", "katex.js"), "utf8");
const names = new Set([...source.matchAll(/"\\\\([A-Za-z]+)"/g)].map((match) => match[1]));
console.log(`# The commands of KaTeX ${katex.version}, written by benchmarks/katex_commands.js.`);
console.log("# Name, kind, and the characters printed. Kinds: symbol, delimiter, operator, text, or a count of arguments.");
for (const name of [...names].filter((name) => !UNFIT.test(name)).sort()) {
  const command = `\\${name}`;
  const alone = printed(`{${command}}`);
  if (alone !== null) {
    const delimiter = printed(`\\left${command} x\\right.`) !== null;
    const operator = printed(`${command}\\limits_{x}`) !== null;
    console.log(`${command} ${delimiter ? "delimiter" : operator ? "operator" : "symbol"} ${alone}`.trim());
  } else if (printed(`\\text{${command}}`) !== null) {
    console.log(`${command} text ${printed(`\\text{${command}}`)}`.trim());
  } else {
    const count = [1, 2].find((count) => printed(`{${command}${"{x}".repeat(count)}}`) !== null);
    if (count) console.log(`${command} ${count}`);
  }
}
