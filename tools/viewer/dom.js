// SPDX-License-Identifier: MIT
// Small helpers for the page. Names and source lines are only ever set as text.

const control = id => document.getElementById(id);
const grouped = number => number.toLocaleString("en-US");
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const fileName = source => source.slice(source.lastIndexOf("/") + 1);

function add(parent, tag, className = "", text = "") {
  const child = parent.appendChild(document.createElement(tag));
  child.className = className;
  child.textContent = text;
  return child;
}

function setText(element, text) {
  if (element.textContent !== String(text)) element.textContent = text;
}

// Sizes a canvas to its box, and returns a context that counts in CSS pixels.
function contextOf(canvas) {
  const ratio = window.devicePixelRatio;
  canvas.width = canvas.clientWidth * ratio;
  canvas.height = canvas.clientHeight * ratio;
  const context = canvas.getContext("2d");
  context.scale(ratio, ratio);
  context.textBaseline = "middle";
  return context;
}

// What a canvas needs to know of theme.css.
function currentTheme() {
  const style = getComputedStyle(document.documentElement);
  const names = ["page", "panel", "ink", "soft", "line", "a", "b", "c", "bad", "numbers"];
  const values = names.map(name => [name, style.getPropertyValue("--" + name).trim()]);
  return { ...Object.fromEntries(values), rem: parseFloat(style.fontSize), words: style.fontFamily };
}
