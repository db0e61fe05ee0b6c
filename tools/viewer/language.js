// SPDX-License-Identifier: MIT
// The page's language. The English text is the key of its translation in chinese.js.

const isChinese = () => document.documentElement.lang.startsWith("zh");

// {0} stands for the first value, and so on.
function translated(english, ...values) {
  const text = isChinese() ? CHINESE[english] ?? english : english;
  return text.replace(/\{(\d)\}/g, (_, i) =>
    typeof values[i] === "number" ? grouped(values[i]) : values[i]);
}

const sentences = parts => parts.filter(Boolean).join(isChinese() ? "" : " ");

function setLanguage(chinese) {
  document.documentElement.lang = chinese ? "zh-CN" : "en";
  control("language").textContent = chinese ? "EN" : "中文";
  for (const element of document.querySelectorAll("[data-text]")) {
    element.textContent = translated(element.dataset.text, Number(element.dataset.value));
  }
  for (const element of document.querySelectorAll("[data-label]")) {
    element.setAttribute("aria-label", translated(element.dataset.label));
    if (element.matches("button, select")) element.title = translated(element.dataset.label);
  }
}
