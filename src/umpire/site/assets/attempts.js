// The dialog that a cell opens: its attempts at every version, their failure kinds and their transcripts.
"use strict";
umpire.attempts = {
  AT_ONCE: 20,
  MARKS: { passed: ["green", "✓"], failed: ["red", "✕"], unavailable: ["gray", "?"] },

  fill(dialog, app, configuration, scenario) {
    const { h, figures, parts, attempts } = umpire;
    const groups = configuration.groups
      .filter((group) => group.scenario === scenario)
      .sort((a, b) => b.isLatest - a.isLatest || b.start - a.start);
    const section = (group) => {
      const sum = figures.of([group]);
      const list = h("ol.attempts");
      attempts.append(list, app, group, 0);
      const note = `${sum.passed} of ${sum.evaluated} passed${group.isLatest || groups.length < 2 ? "" : " · an earlier version"}`;
      return h("section", {}, h("h3", {}, `Scenario ${figures.version(group)} `, h("small", {}, note)), list);
    };
    dialog.replaceChildren(
      h(
        "header",
        {},
        h("div", {}, h("h2", { id: "cell-title" }, scenario.title), h("p.quiet", {}, parts.spoken(configuration))),
        h("button", { type: "button", autofocus: true, onclick: () => dialog.close() }, "Close"),
      ),
      ...groups.map(section),
    );
  },

  async append(list, app, group, from) {
    const { h, attempts } = umpire;
    const to = Math.min(group.letters.length, from + attempts.AT_ONCE);
    try {
      for (let at = group.start + from; at < group.start + to; at++) {
        const shard = await umpire.load(`${app.shards}-${Math.floor(at / app.shard)}.js`);
        list.append(attempts.item(shard[at % app.shard], app.rule));
      }
    } catch (error) {
      return list.append(h("li", { role: "alert" }, error.message));
    }
    if (to === group.letters.length) return;
    const onclick = () => {
      more.remove();
      attempts.append(list, app, group, to);
    };
    const more = h("li", {}, h("button", { type: "button", onclick }, `Show more of ${group.letters.length}`));
    list.append(more);
  },

  item(attempt, rule) {
    const { h, figures, attempts } = umpire;
    const status = rule === "published" ? attempt.published : attempt.status;
    const [grade, mark] = attempts.MARKS[status];
    const otherwise =
      rule === "published" ? `By Umpire's rule it is ${attempt.status}.` : `It was published as ${attempt.published}.`;
    const variant = Object.entries(attempt.variant ?? {}).map(([name, value]) => `${name} ${value}`);
    const tokens = attempt.tokens
      .map((number, at) => number !== null && `${figures.number(number)} ${["input", "cache read", "output"][at]}`)
      .filter(Boolean);
    const facts = [
      attempt.seconds !== undefined && figures.time(attempt.seconds),
      attempt.timedOut && "ran out of time",
      attempt.cost === undefined ? "cost unknown" : figures.dollars(attempt.cost),
      tokens.length && `tokens: ${tokens.join(", ")}`,
      attempt.servedAs && `served as ${attempt.servedAs}`,
      attempt.seed && `seed ${attempt.seed}: ${variant.join(", ")}`,
      attempt.image && `virtual machine ${attempt.image.slice(0, 12)}`,
    ];
    const stages = attempt.stages.map(([name, held]) => {
      if (held === null) return h("li", {}, `– ${name}`);
      return held ? h("li.held", {}, `✓ ${name}`) : h("li", {}, `✕ ${name}`);
    });
    const started = new Date(attempt.started * 1000).toISOString().slice(0, 16).replace("T", " ");
    return h(
      "li",
      {},
      h(
        "p.status",
        {},
        h(`span.cell.${grade}`, { "aria-hidden": "true" }, mark),
        h("b", {}, `Attempt ${attempt.attempt}: ${status}`),
        attempt.owner && h("span.owner", {}, `the ${attempt.owner}'s failure`),
        attempt.category && h("code", {}, attempt.category),
      ),
      attempt.message && h("p.message", { tabindex: attempt.message.length > 150 && 0 }, attempt.message),
      attempt.published !== attempt.status && h("p.verdict", {}, otherwise),
      attempt.receipt && attempts.receipt(attempt.receipt),
      attempt.corrections?.map((text) => h("p.verdict", {}, text)),
      attempt.status !== "unavailable" && h("ul.stages", { "aria-label": "Verification" }, stages),
      h("p.quiet", {}, facts.filter(Boolean).join(" · ")),
      h(
        "p.quiet",
        {},
        `${started} UTC · ${attempt.id} · ${attempt.sources.join(", ")}${attempt.transcript ? "" : " · no transcript"}`,
      ),
      (attempt.transcript || attempt.diff) && attempts.texts(attempt),
    );
  },

  receipt({ changed_files, turned_green, still_red, broken, bent }) {
    const lists = { Changed: changed_files, "Still red": still_red, Broken: broken, Bent: bent };
    const lines = Object.entries(lists).map(([name, items]) => items.length && `${name}: ${items.join(", ")}`);
    const green = turned_green && `${umpire.figures.count(turned_green, "test")} turned green`;
    return [green, ...lines].filter(Boolean).map((line) => umpire.h("p.quiet", {}, line));
  },

  // The transcript and the diff, side by side. They load when they are opened.
  texts({ id, transcript, diff }) {
    const { h } = umpire;
    const colour = (line) => (/^(\+\+\+|---) /.test(line) ? "" : ({ "+": "green", "-": "red" }[line[0]] ?? ""));
    const coloured = (text) => text.split(/(?<=\n)/).map((line) => h(`span.${colour(line)}`, {}, line));
    const panes = [
      transcript && { title: "Transcript", folder: "transcripts", draw: (text) => text },
      diff && { title: "Diff", folder: "diffs", draw: coloured },
    ].filter(Boolean);
    const boxes = panes.map(({ title, folder }) => h(`pre.${folder}`, { tabindex: 0, role: "region", "aria-label": `${title} of ${id}` }, "Loading…"));
    const ontoggle = () =>
      panes.forEach(({ folder, draw }, at) =>
        umpire.load(`${folder}/${id}.js`).then(
          ([text]) => boxes[at].replaceChildren(h("span", {}, draw(text))),
          (error) => (boxes[at].textContent = error.message),
        ),
      );
    const title = transcript && diff ? "Transcript and diff" : panes[0].title;
    return h("details", { ontoggle }, h("summary", {}, title), h(`div.texts.${panes[1] ? "both" : ""}`, {}, boxes));
  },
};
