// What the page says of two methods. A method is its number, and a view is one metric in one setting.
const data = JSON.parse(document.getElementById("data").textContent);
// Fewer tables can agree by chance, and their interval is then narrow.
const TABLES_FOR_A_CLAIM = 5;
const title = (method) => data.methods[method].title;

// The first method's lead over the second: over tables, and on each dataset that both have scores for.
function compare(view, first, second) {
  const pair = view.pairs[`${Math.min(first, second)} ${Math.max(first, second)}`];
  if (!pair) return { overall: null, datasets: [] };
  const sign = first < second ? 1 : -1;
  const [lead, low, high, ahead, behind] = pair.overall;
  const interval = low === null ? null : [sign * low, sign * high].sort((a, b) => a - b);
  return {
    overall: lead === null ? null : { lead: sign * lead, interval, ahead: sign > 0 ? ahead : behind },
    datasets: pair.datasets.flatMap(([lead, p, holm], place) =>
      lead === null ? [] : [{ name: view.datasets[place], lead: sign * lead, p, holm }]),
  };
}

// 1 for a win, 0 for a tie and -1 for a loss, where `test` is "p" or "holm".
const outcome = (dataset, test) => (dataset[test] < data.level ? Math.sign(dataset.lead) : 0);

function record(view, first, second, test = "p") {
  const outcomes = compare(view, first, second).datasets.map((dataset) => outcome(dataset, test));
  const counts = [1, 0, -1].map((kind) => outcomes.filter((found) => found === kind).length);
  return outcomes.length ? counts.join(" / ") : "";
}

function amount(view, points) {
  const digits = view.percent ? 1 : 3;
  const shape = { minimumFractionDigits: digits, maximumFractionDigits: digits, signDisplay: "exceptZero" };
  return points.toLocaleString("en", shape) + (view.percent ? "%" : "");
}

// A claim that goes no further than the interval does, and then the evidence.
function sentences(view, first, second) {
  const [one, other] = [title(first), title(second)];
  const { overall } = compare(view, first, second);
  if (!overall) return [`${view.title}: ${one} and ${other} do not both have a mean.`, ""];
  const { lead, interval, ahead } = overall;
  let claim = `no clear difference between ${one} and ${other}`;
  if (amount(view, lead) === amount(view, 0)) claim = `${one} and ${other} are level`;
  else if (view.tables < TABLES_FOR_A_CLAIM) claim = `${one} has a ${lead > 0 ? "better" : "worse"} mean than ${other}`;
  else if (interval[0] > 0) claim = `${one} leads ${other}`;
  else if (interval[1] < 0) claim = `${one} trails ${other}`;
  const certainty = interval
    ? `, with a 95% interval of ${interval.map((end) => amount(view, end)).join(" to ")} from resampling ` +
      `${view.tables} tables. ${one} has the better mean on ${ahead} of them.` +
      (view.tables < TABLES_FOR_A_CLAIM ? " So few tables say little of others." : "")
    : ". One table gives no interval, and says nothing of others.";
  return [
    `${view.title}: ${claim}.`,
    `Their means are ${view.means[first]} and ${view.means[second]}. The lead is ${amount(view, lead)}${certainty} ` +
      `Datasets won / tied / lost by ${view.test}: ${record(view, first, second)}.`,
  ];
}

// Among the chosen methods: the focus or else the best, and its best rival or else the next best.
function leaders(view, chosen) {
  const order = view.order.filter((method) => chosen.includes(method));
  const first = order.includes(data.focus) ? data.focus : order[0];
  const others = order.filter((method) => method !== first);
  return [first, others.find((method) => view.rivals[first].includes(method)) ?? others[0]];
}

function headline(view, chosen) {
  if (!view) return ["No method has this metric in this setting.", ""];
  const [first, second] = leaders(view, chosen);
  if (first === undefined) return ["No chosen method has a score on every dataset.", ""];
  if (second === undefined) return [`${view.title}: only ${title(first)} has a mean, of ${view.means[first]}.`, ""];
  return sentences(view, first, second);
}
