// Reads a JSON list of [tex, display] pairs and writes, for each, KaTeX's MathML or its error.
// Usage: node benchmarks/katex_check.js path/to/node_modules/katex < formulas.json
const fs = require("fs");
const path = require("path");

const katex = require(path.resolve(process.argv[2]));
// KaTeX warns of each character that its fonts lack, which is no failure to parse.
console.warn = () => {};

const results = JSON.parse(fs.readFileSync(0, "utf8")).map(([tex, displayMode]) => {
  try {
    return { mathml: katex.renderToString(tex, { output: "mathml", strict: "ignore", displayMode }) };
  } catch (error) {
    return { error: error.message };
  }
});
process.stdout.write(JSON.stringify(results));
