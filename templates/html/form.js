"use strict";
// Runs the rules on the case in the form. Missing is null, and a test on it is null too, as in SQL.

const byId = (id) => document.getElementById(id);
const model = JSON.parse(byId("model").textContent);
// A form takes its fields' names as properties, so an input may hide any of the form's own. None is used here.
const fields = [...document.querySelectorAll("#case input, #case select")];
const lines = [...document.querySelectorAll(".rules tbody tr")];
const NUMBER = new RegExp(`^${model.number}$`);
const MS_PER_DAY = 86400000;

const finite = (number) => (Number.isFinite(number) ? number : null);
const ON_KNOWN = {
  "<": (a, b) => a < b,
  "<=": (a, b) => a <= b,
  ">": (a, b) => a > b,
  ">=": (a, b) => a >= b,
  "=": (a, b) => a === b,
  "!=": (a, b) => a !== b,
  "+": (a, b) => finite(a + b),
  "-": (a, b) => finite(a - b),
  "*": (a, b) => finite(a * b),
  "/": (a, b) => finite(a / b),
  in: (a, values) => values.includes(a),
  negate: (a) => -a,
  not: (a) => !a,
};

function compute([operator, ...operands], known) {
  if (operator === "value") return operands[0];
  if (operator === "name") return known[operands[0]];
  const values = operands.map((operand) => compute(operand, known));
  if (operator === "missing") return values[0] === null;
  if (operator === "and" && values.includes(false)) return false;
  if (operator === "or" && values.includes(true)) return true;
  if (values.includes(null)) return null;
  return operator in ON_KNOWN ? ON_KNOWN[operator](...values) : operator === "and";
}

// A field's value, or undefined if it cannot be read.
function read(field, { kind, words, markers }) {
  const text = field.value.trim();
  if (field.validity.badInput) return undefined;
  if (text === "" || words.includes(text.toLowerCase())) return null;
  if (kind === "boolean") return text === "1";
  if (kind === "number" && !NUMBER.test(text)) return undefined;
  const value = kind === "date" ? field.valueAsNumber / MS_PER_DAY : finite(Number(text));
  return markers.includes(value) ? null : value;
}

function update() {
  const known = fields.map((field, at) => read(field, model.inputs[at]));
  const bad = known.indexOf(undefined);
  fields.forEach((field, at) => field.setAttribute("aria-invalid", known[at] === undefined));
  byId("result").hidden = bad >= 0;
  byId("problem").hidden = bad < 0;
  if (bad >= 0) {
    const wanted = model.inputs[bad].kind === "date" ? "a whole date" : "a plain number, such as 1250 or 0.35";
    byId("problem").textContent = `${fields[bad].name} needs ${wanted}.`;
    return;
  }
  for (const formula of model.lets) known.push(compute(formula, known));
  const failures = [];
  for (const conditions of model.rules) {
    const failed = conditions.findIndex((condition) => compute(condition, known) !== true);
    if (failed < 0) break;
    failures.push(failed);
  }
  show(lines[failures.length], failures);
}

// The wording is copied from the list of rules.
function show(line, failures) {
  const copy = (from, selector) => from.querySelector(selector).cloneNode(true);
  const chip = copy(line, ".chip");
  chip.textContent = chip.title; // the list rounds a long number, and the answer does not
  byId("prediction").replaceChildren(chip);
  byId("rule").replaceChildren(copy(line, ".name"));
  byId("because").replaceChildren(...copy(line, "td").childNodes);
  byId("earlier").hidden = failures.length === 0;
  byId("failures").replaceChildren();
  failures.forEach((failed, at) => {
    const item = byId("failures").appendChild(document.createElement("li"));
    item.append(copy(lines[at], ".name"), " needs that ", ...copy(lines[at], `li:nth-child(${failed + 1})`).childNodes);
  });
}

function fill(example) {
  fields.forEach((field, at) => (field.value = example[at] ?? model.start[at]));
  update();
}

lines.forEach((line, at) => {
  const button = line.querySelector("button");
  button.hidden = !model.examples[at];
  button.addEventListener("click", () => {
    fill(model.examples[at]);
    byId("try").scrollIntoView();
  });
});
byId("try").addEventListener("input", update);
byId("try").addEventListener("change", update);
byId("try").addEventListener("submit", (event) => event.preventDefault());
byId("try").hidden = false;
fill({});
