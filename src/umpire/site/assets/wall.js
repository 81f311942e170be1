// The attempt wall: configurations by scenarios. It is one tab stop, and the arrow keys move inside it.
"use strict";
umpire.wall = {
  MARKS: { green: "✓", yellow: "◐", red: "✕", gray: "?" },

  view(app) {
    const { h, parts, wall } = umpire;
    const [rows, rowPager] = parts.paged(app, app.rows, 50, "page", "Configurations");
    const [columns, columnPager] = parts.paged(app, app.columns, 40, "columns", "Scenarios");
    const head = columns.map(({ id, title }) => h("th.upright", { scope: "col", title: id }, h("span", {}, title)));
    const body = rows.map((row) =>
      h(
        "tr",
        {},
        h("th", { scope: "row" }, h("label", {}, parts.picker(app, row.configuration), parts.name(row.configuration))),
        h("td", {}, parts.rate(row.figures)),
        columns.map((scenario) => h("td.spot", {}, wall.cell(app, row, scenario))),
        h("td.filler"),
      ),
    );
    const table = h(
      "table.wall",
      { onkeydown: wall.move, onfocusin: (event) => wall.rove(event.currentTarget, event.target) },
      h("caption.unseen", {}, "Attempts passed, by configuration and scenario. The arrow keys move between cells."),
      h(
        "thead",
        {},
        h(
          "tr",
          {},
          h("th", { scope: "col" }, "Configuration"),
          h("th", { scope: "col" }, "Pass rate", ", 95% interval"),
          head,
          h("td.filler"),
        ),
      ),
      h("tbody", {}, body),
    );
    wall.rove(table, table.querySelector("button") ?? table.querySelector("input"));
    return [wall.legend(app), columnPager, rowPager, h("div.scroll", { id: "wall" }, table)];
  },

  cell(app, { configuration, byScenario }, scenario) {
    const { h, figures, parts } = umpire;
    const groups = byScenario.get(scenario);
    if (!groups) return h("span.untried", { title: "Not tried" }, h("span.unseen", {}, "not tried"));
    const sum = figures.of(groups);
    const grade = figures.grade(sum);
    const hasOthers = configuration.versions.get(scenario) > 1;
    const words = [
      `${sum.passed} of ${sum.evaluated} passed`,
      sum.unavailable && `${sum.unavailable} unavailable`,
      figures.blame(sum) && `failures: ${figures.blame(sum)}`,
      sum.differing && "the two rules count it differently",
      grade === "gray" && "incomplete",
      hasOthers && (sum.isPooled ? "pools versions" : "has other versions"),
    ];
    const label = `${parts.spoken(configuration)}, ${scenario.title}: ${words.filter(Boolean).join(", ")}`;
    const key = `${configuration.id}:${scenario.id}`;
    const others = [..."phs"].filter((letter) => sum.owners[letter]).join("");
    const mark = umpire.wall.MARKS[grade] + others.toUpperCase();
    const score = sum.evaluated ? `${sum.passed}/${sum.evaluated}` : "n/a";
    const spoken = `${mark}${score}. ${label}`; // it begins with what shows, for someone who operates it by voice
    return h(
      `button.cell.${grade}.${hasOthers ? "versions" : ""}.${sum.differing ? "differs" : ""}`,
      { type: "button", id: `cell-${key}`, title: label, "aria-label": spoken, onclick: () => app.openCell(key) },
      h("i", {}, mark),
      score,
    );
  },

  legend(app) {
    const { h, wall } = umpire;
    const meanings = { green: "3 of 3", yellow: "2 of 3", red: "0 or 1 of 3", gray: "incomplete or unavailable" };
    const keys = Object.entries(meanings).map(([grade, text]) =>
      h("li", {}, h(`span.cell.${grade}`, {}, wall.MARKS[grade]), text),
    );
    return h(
      "ul.legend",
      {},
      keys,
      h("li", {}, h("span.cell", {}, "P H S"), "failure of the provider, harness or scenario"),
      app.differing > 0 && h("li", {}, h("span.cell.differs"), "the two rules differ"),
      h("li", {}, h("span.cell.versions"), "has other versions"),
      h("li", {}, h("span.untried"), "not tried"),
    );
  },

  rove(table, current) {
    for (const stop of table.querySelectorAll("button, input")) stop.tabIndex = stop === current ? 0 : -1;
  },

  move(event) {
    const step = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] }[event.key];
    const from = event.target.closest("td, th");
    if (!step || !from || event.altKey || event.metaKey) return;
    event.preventDefault();
    let [row, column] = [from.parentElement.rowIndex, from.cellIndex];
    while (true) {
      row += step[0];
      column += step[1];
      const cell = event.currentTarget.rows[row]?.cells[column];
      if (!cell) return;
      const target = cell.querySelector("button, input");
      if (target) return target.focus();
    }
  },
};
