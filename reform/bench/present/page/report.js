// The address holds every choice, so a view can be linked to, and is restored after Back.
const byId = (id) => document.getElementById(id);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const choices = () => new URLSearchParams(location.hash.slice(1));
const numberOf = (name) => data.methods.findIndex((method) => method.name === name);

function choose(changes) {
  const next = choices();
  for (const [key, values] of Object.entries(changes)) {
    next.delete(key);
    for (const each of [values].flat()) next.append(key, each);
  }
  history.replaceState(null, "", `#${next}`);
  show();
}

// Shows the first of the values that the menu has.
function select(menu, ...values) {
  menu.value = values.find((wanted) => [...menu.options].some((option) => option.value === wanted)) ?? "";
  return menu.value;
}

function show() {
  const state = choices();
  const setting = select(byId("setting"), state.get("setting"), byId("setting").dataset.usual);
  const offered = data.views.filter((view) => view.setting === setting);
  const metric = select(byId("metric"), state.get("metric"), offered[0]?.metric);
  const view = offered.find((each) => each.metric === metric);
  const hidden = state.getAll("hide").map(numberOf).filter((method) => method >= 0);
  const chosen = (view?.methods ?? []).filter((method) => !hidden.includes(method));
  for (const box of all("#choice input")) box.checked = !hidden.includes(Number(box.value));
  byId("hidden-methods").textContent = hidden.map((method) => `.m${method} { display: none; }`).join("");
  headline(view, chosen).forEach((text, place) => { byId("headline").children[place].textContent = text; });
  for (const part of all("[data-metric]")) {
    part.hidden = part.dataset.metric !== metric || !part.dataset.settings.split(" ").includes(setting);
    if (part.hidden) continue;
    for (const table of all(".sortable", part)) showTable(table, state);
    for (const chart of all(".chart", part)) showChart(chart, chosen);
  }
  byId("comparison").hidden = chosen.length < 2;
  if (chosen.length > 1) showComparison(view, chosen, state);
  hintAtScrolling();
}

function showTable(table, state) {
  const usual = table.dataset.key === "board" ? "Mean" : null;
  const [name, order] = state.getAll(`sort ${table.dataset.key}`);
  const heading = all("thead th", table).find((each) => each.textContent === (name ?? usual));
  if (heading) sort(heading, ["ascending", "descending"].includes(order) ? order : bestFirst(heading));
  embolden(table);
}

function showChart(chart, chosen) {
  const drawn = all("g", chart).map((series) => Number(series.dataset.method));
  const absent = chosen.filter((method) => !drawn.includes(method));
  const empty = absent.length === chosen.length;
  const rest = absent.length > 3 ? ` and ${absent.length - 3} more` : "";
  const missing = absent.length ? `Not drawn here: ${absent.slice(0, 3).map(title).join(", ")}${rest}.` : "";
  chart.querySelector("svg").toggleAttribute("hidden", empty);
  chart.querySelector(".absent").textContent = empty ? `No chosen method has these scores. ${missing}` : missing;
}

function showComparison(view, chosen, state) {
  const pair = [];
  for (const id of ["first", "second"]) {
    const wanted = [numberOf(state.get(id)), ...leaders(view, chosen), ...chosen];
    pair.push(wanted.find((method) => chosen.includes(method) && !pair.includes(method)));
    byId(id).replaceChildren(...chosen.map((method) => new Option(title(method), data.methods[method].name)));
    byId(id).value = data.methods[pair.at(-1)].name;
  }
  const chance = (p) => (p ? p.toFixed(4) : "< 0.0001");
  const rows = compare(view, ...pair).datasets.map((each) => {
    const verdict = ["loses", "no clear difference", "wins"][1 + outcome(each, "holm")];
    return row(each.name, [verdict, amount(view, each.lead), chance(each.p), chance(each.holm)]);
  });
  byId("pair").tBodies[0].replaceChildren(...(rows.length ? rows : [row("No dataset has scores of both.", [])]));
  byId("pair-summary").textContent = sentences(view, ...pair).join(" ");
  byId("test").textContent = view.test;
  all(".pairs").forEach((table, place) => {
    const heads = chosen.map((method) => element("th", element("span", title(method))));
    const records = (method) => chosen.map((rival) => record(view, method, rival, ["p", "holm"][place]));
    table.replaceChildren(
      element("thead", element("tr", element("td"), ...heads)),
      element("tbody", ...chosen.map((method) => row(title(method), records(method)))),
    );
  });
}

document.addEventListener("change", ({ target }) => {
  if (target.matches("#choice input")) {
    choose({ hide: all("#choice input:not(:checked)").map((box) => data.methods[box.value].name) });
  } else if (target.matches("#first, #second")) {
    choose({ first: byId("first").value, second: byId("second").value });
  } else {
    choose({ [target.id]: target.value });
  }
});
document.addEventListener("click", ({ target }) => {
  const heading = target.closest(".sortable thead th");
  if (heading) {
    const order = { ascending: "descending", descending: "ascending" }[heading.ariaSort] ?? bestFirst(heading);
    choose({ [`sort ${heading.closest("table").dataset.key}`]: [heading.textContent, order] });
  }
  if (target.dataset.check) choose({ hide: target.dataset.check === "true" ? [] : data.methods.map((each) => each.name) });
});
document.addEventListener("toggle", hintAtScrolling, true);
window.addEventListener("resize", hintAtScrolling);
window.addEventListener("hashchange", show);
window.addEventListener("pageshow", show);
show();
