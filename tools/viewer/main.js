// SPDX-License-Identifier: MIT
// The controls. The position counts from the start of each run, so runs side by side stay in step.

const SPEEDS = [1, 3, 10, 30, 100, 1000, 10000, 100000];
const control = id => document.getElementById(id);

function currentColours() {
  const style = getComputedStyle(document.documentElement);
  const names = ["page", "panel", "ink", "soft", "line", "a", "b", "c", "bad", "numbers"];
  const colours = names.map(name => [name, style.getPropertyValue("--" + name).trim()]);
  return { ...Object.fromEntries(colours), rem: parseFloat(style.fontSize) };
}

class Player {
  constructor(runs) {
    control("loading").remove();
    control("runs").classList.toggle("compared", runs.length > 1);
    this.runs = runs;
    this.panels = runs.map(run => new RunPanels(run, control("runs")));
    this.timeline = new Timeline(control("timeline"), runs, to => this.seek(to), () => this.draw());
    this.last = this.timeline.length - 1;
    this.origin = runs.length === 1 ? runs[0].start : 0;
    this.position = 0;
    this.playing = false;
  }

  draw() {
    const colours = currentColours();
    control("scrub").value = this.position;
    control("cycle").value = this.origin + this.position;
    this.timeline.show(this.position, colours);
    this.panels.forEach(panels => panels.show(this.position, colours));
  }

  seek(position) {
    this.position = Math.min(Math.max(Math.floor(position) || 0, 0), this.last);
    this.timeline.reveal(this.position);
    this.draw();
  }

  step(unit, by) {
    this.setPlaying(false);
    const next = this.runs.map(({ stops }) => unit === "cycle" ? this.position + by
      : stops[unit][by > 0 ? countUpTo(stops[unit], this.position)
        : countUpTo(stops[unit], this.position - 1) - 1]).filter(cycle => cycle !== undefined);
    if (next.length) this.seek(by > 0 ? Math.min(...next) : Math.max(...next));
  }

  setPlaying(playing) {
    this.playing = playing;
    control("play").textContent = playing ? "Pause" : "Play";
    cancelAnimationFrame(this.frame);
    if (!playing) return;
    if (this.position === this.last) this.seek(0);
    let before = performance.now(), owed = 0;
    const advance = () => {
      const now = performance.now();
      owed += Math.min(now - before, 250) / 1000 * control("speed").value;
      before = now;
      if (owed >= 1) this.seek(this.position + Math.floor(owed));
      owed %= 1;
      if (this.position === this.last) this.setPlaying(false);
      else this.frame = requestAnimationFrame(advance);
    };
    advance();
  }

  changeSpeed(by) {
    const select = control("speed");
    select.selectedIndex = Math.min(Math.max(select.selectedIndex + by, 0), SPEEDS.length - 1);
  }

  setTheme(dark) {
    document.documentElement.dataset.theme = dark ? "dark" : "light";
    this.draw();
  }
}

function connectControls(player) {
  const zoom = factor => () => player.timeline.zoom(factor, player.position);
  const buttons = {
    play: () => player.setPlaying(!player.playing),
    theme: () => player.setTheme(document.documentElement.dataset.theme !== "dark"),
    "zoom-in": zoom(1 / 4), "zoom-out": zoom(4), "zoom-all": zoom(Infinity),
  };
  const keys = {
    " ": buttons.play, t: buttons.theme, "+": zoom(1 / 4), "=": zoom(1 / 4), "-": zoom(4),
    0: zoom(Infinity), Home: () => player.seek(0), End: () => player.seek(player.last),
    ArrowRight: event => player.step(event.shiftKey ? "access" : "cycle", 1),
    ArrowLeft: event => player.step(event.shiftKey ? "access" : "cycle", -1),
    ArrowUp: () => player.changeSpeed(1), ArrowDown: () => player.changeSpeed(-1),
    "]": () => player.step("command", 1), "[": () => player.step("command", -1),
    PageDown: () => player.step("command", 1), PageUp: () => player.step("command", -1),
    f: () => player.step("finding", 1), F: () => player.step("finding", -1),
  };
  for (const [id, action] of Object.entries(buttons)) control(id).addEventListener("click", action);
  for (const button of document.querySelectorAll("[data-step]")) {
    button.addEventListener("click", () => player.step(button.dataset.step, +button.dataset.by));
  }
  document.addEventListener("keydown", event => {
    const typing = event.target === control("cycle");
    if (typing || event.ctrlKey || event.metaKey || event.altKey || !keys[event.key]) return;
    event.preventDefault();
    keys[event.key](event);
  });
  control("scrub").addEventListener("input", event => player.seek(+event.target.value));
  control("cycle").addEventListener("change", event => player.seek(event.target.value - player.origin));
  window.addEventListener("resize", () => player.draw());
  window.addEventListener("hashchange", () => goToHash(player));
}

function goToHash(player) {
  const cycle = new URLSearchParams(location.hash.slice(1)).get("cycle");
  if (cycle !== null) player.seek(cycle - player.origin);
}

async function start() {
  const words = await loadWords();
  const runs = JSON.parse(control("run-data").textContent).map(run => new Run(run, words));
  const findings = runs.reduce((sum, run) => sum + run.findingCount, 0);
  const player = new Player(runs);
  document.title = runs.map(run => run.name).join(" and ");
  control("finding-steps").hidden = findings === 0;
  control("finding-count").textContent = `▲ ${grouped(findings)} finding${findings > 1 ? "s" : ""}`;
  control("cycle-label").textContent = runs.length > 1 ? "Cycles in" : "Cycle";
  control("scrub").max = player.last;
  for (const speed of SPEEDS) {
    control("speed").add(new Option(`${grouped(speed)} cycles/s`, speed, false, speed === 3));
  }
  connectControls(player);
  player.setTheme(matchMedia("(prefers-color-scheme: dark)").matches);
  goToHash(player);
  document.body.dataset.ready = Math.round(performance.now());
}

start();
