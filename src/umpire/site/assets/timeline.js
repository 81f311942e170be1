// Scrubs through a match. The frames come from the reducer, so this holds no rule of the game.
"use strict";
{
  const { h } = umpire;
  const [slider, clock, play, list] = ["time", "clock", "play", "events"].map((id) => document.getElementById(id));
  const lanes = [...document.querySelectorAll(".lane")];
  const seconds = (ms) => `${(ms / 1000).toFixed(1)} s`;
  const PLAY_MS = 12000;
  let timer = null;

  const showSeat = (lane, [passed, points, doing, outcome, cost]) => {
    const part = (name, within = lane) => within.querySelector(`[data-part=${name}]`);
    for (const goal of lane.querySelectorAll("[data-goal]")) {
      part("mark", goal).textContent = goal.classList.toggle("held", passed.includes(goal.dataset.goal)) ? "✓" : "○";
    }
    part("outcome").hidden = !outcome;
    part("points").textContent = `${points} point${points === 1 ? "" : "s"}`;
    part("cost").textContent = cost === null ? "" : `$${cost.toFixed(cost >= 0.01 ? 3 : 4)}`;
    part("doing").textContent = doing;
  };

  const show = (frames) => {
    const past = frames.filter((frame) => frame.at <= slider.valueAsNumber);
    const seats = Object.assign({}, ...past.map((frame) => frame.seats));
    lanes.forEach((lane, at) => showSeat(lane, seats[at]));
    clock.textContent = `${seconds(slider.valueAsNumber)} of ${seconds(slider.max)}`;
    slider.setAttribute("aria-valuetext", clock.textContent);
    const line = ({ at, kind, agent, text }) =>
      h(`li.${kind}`, {}, h("time", {}, seconds(at)), h("b", {}, agent), h("span", {}, text));
    list.replaceChildren(
      ...past
        .filter((frame) => frame.text)
        .slice(-200)
        .reverse()
        .map(line),
    );
  };

  const pause = () => {
    clearInterval(timer);
    timer = null;
    play.textContent = "Play";
  };

  umpire.load(document.currentScript.dataset.frames).then((frames) => {
    const remember = () => history.replaceState(null, "", `?t=${slider.value}`);
    const go = (ms) => {
      slider.value = ms;
      show(frames);
    };
    const times = frames.filter((frame) => frame.text).map((frame) => frame.at);
    slider.addEventListener("input", () => (pause(), show(frames)));
    slider.addEventListener("change", remember);
    slider.addEventListener("keydown", (event) => {
      const now = slider.valueAsNumber;
      const to = { ArrowRight: times.find((at) => at > now), ArrowLeft: times.findLast((at) => at < now) };
      if (!(event.key in to) || event.altKey) return;
      event.preventDefault(); // an arrow goes from event to event
      pause();
      go(to[event.key] ?? now);
      remember();
    });
    play.addEventListener("click", () => {
      if (timer) return (pause(), remember());
      if (slider.value === slider.max) go(0);
      play.textContent = "Pause";
      timer = setInterval(() => {
        go(slider.valueAsNumber + 50 * Math.max(1, slider.max / PLAY_MS));
        if (slider.value === slider.max) pause();
      }, 50);
    });
    document.getElementById("scrubber").hidden = false;
    const asked = parseInt(new URLSearchParams(location.search).get("t"));
    go(Number.isNaN(asked) ? slider.max : asked);
  });
}
