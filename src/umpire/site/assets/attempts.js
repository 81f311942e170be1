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
        const shard = await umpire.load(`data/attempts-${Math.floor(at / app.shard)}.js`);
        list.append(attempts.item(shard[at % app.shard]));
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

  item(attempt) {
    const { h, figures, attempts } = umpire;
    const [grade, mark] = attempts.MARKS[attempt.status];
    const tokens = attempt.tokens
      .map((number, at) => number !== null && `${figures.number(number)} ${["input", "cache read", "output"][at]}`)
      .filter(Boolean);
    const facts = [
      attempt.seconds !== undefined && figures.time(attempt.seconds),
      attempt.timedOut && "ran out of time",
      attempt.cost === undefined ? "cost unknown" : figures.dollars(attempt.cost),
      tokens.length && `tokens: ${tokens.join(", ")}`,
      attempt.servedAs && `served as ${attempt.servedAs}`,
    ];
    const stages = attempt.stages.map(([name, held]) =>
      h(`li.${held ? "held" : ""}`, {}, `${held === null ? "–" : held ? "✓" : "✕"} ${name}`),
    );
    const started = new Date(attempt.started * 1000).toISOString().slice(0, 16).replace("T", " ");
    return h(
      "li",
      {},
      h(
        "p.status",
        {},
        h(`span.cell.${grade}`, { "aria-hidden": "true" }, mark),
        h("b", {}, `Attempt ${attempt.attempt}: ${attempt.status}`),
        attempt.category && h("code", {}, attempt.category),
      ),
      attempt.message && h("p.message", {}, attempt.message),
      attempt.corrections?.map((text) => h("p.verdict", {}, text)),
      attempt.status !== "unavailable" && h("ul.stages", { "aria-label": "Verification" }, stages),
      h("p.quiet", {}, facts.filter(Boolean).join(" · ")),
      h(
        "p.quiet",
        {},
        `${started} UTC · ${attempt.id} · ${attempt.sources.join(", ")}${attempt.transcript ? "" : " · no transcript"}`,
      ),
      attempt.transcript && attempts.transcript(attempt.id),
    );
  },

  transcript(id) {
    const { h } = umpire;
    const text = h("pre", { tabindex: 0 }, "Loading…");
    const show = (words) => (text.textContent = words);
    const ontoggle = () =>
      umpire.load(`transcripts/${id}.js`).then(
        ([words]) => show(words),
        (error) => show(error.message),
      );
    return h("details", { ontoggle }, h("summary", {}, "Transcript"), text);
  },
};
