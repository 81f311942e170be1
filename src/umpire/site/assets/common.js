// What every page has: the theme, elements that take text as text, and data that loads from a disk too.
"use strict";
const umpire = {
  // h("a.name", {href}, "text", child). Nothing here ever parses a string as HTML.
  h(name, attributes, ...children) {
    const [tag, ...classes] = name.split(".");
    const element = tag.startsWith("svg:")
      ? document.createElementNS("http://www.w3.org/2000/svg", tag.slice(4))
      : document.createElement(tag);
    element.classList.add(...classes.filter(Boolean));
    for (const [key, value] of Object.entries(attributes ?? {})) {
      if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
      else if (key === "style") Object.entries(value).forEach((property) => element.style.setProperty(...property));
      else if (value !== null && value !== undefined && value !== false)
        element.setAttribute(key, value === true ? "" : value);
    }
    for (const child of children.flat(Infinity)) if (child || child === 0) element.append(child);
    return element;
  },

  files: new Map(),

  load(path) {
    if (!umpire.files.has(path)) {
      const file = {};
      file.promise = new Promise((resolve, reject) => {
        file.resolve = resolve;
        const onerror = () => {
          umpire.files.delete(path);
          reject(new Error(`${path} could not be loaded. Build the site again, or reload the page.`));
        };
        document.head.append(umpire.h("script", { src: path, onerror }));
      });
      umpire.files.set(path, file);
    }
    return umpire.files.get(path).promise;
  },

  receive(value) {
    umpire.files.get(document.currentScript.getAttribute("src")).resolve(value);
  },
};

{
  const root = document.documentElement;
  const remember = (action) => {
    try {
      return action(localStorage);
    } catch {
      return null; // storage is switched off
    }
  };
  root.classList.toggle("light", remember((storage) => storage.getItem("umpire-theme")) === "light");
  addEventListener("DOMContentLoaded", () => {
    const button = document.getElementById("theme");
    const name = () => (button.textContent = root.classList.contains("light") ? "Dark" : "Light");
    button.hidden = false;
    name();
    button.addEventListener("click", () => {
      const theme = root.classList.toggle("light") ? "light" : "dark";
      remember((storage) => storage.setItem("umpire-theme", theme));
      name();
    });
  });
}
