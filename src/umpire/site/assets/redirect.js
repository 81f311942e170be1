// Sends an address such as compare/?pick=a into the workspace, with its filters and selections.
"use strict";
{
  const { to, view } = document.currentScript.dataset;
  const target = new URL(to, location.href);
  target.search = location.search;
  target.hash = location.hash;
  if (view) target.searchParams.set("view", view);
  location.replace(target);
}
