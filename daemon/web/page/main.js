// Signing in and out, the theme, and the connection to the daemon.

import { forgetToken, keepToken, storedToken } from "./api.js";
import { keepFresh } from "./data.js";
import { field, part } from "./dom.js";
import { show } from "./overview.js";

let connection = new AbortController();

/** @param {string} cause why the page is out of date, if it is */
function showLiveness(cause) {
  const text = cause ? `Out of date: ${cause}` : "Live";
  if (part("live").textContent !== text) part("live").textContent = text;
  part("app").classList.toggle("stale", Boolean(cause));
}

// A hidden tab lets go, since a browser has only six connections to a host, and the daemon has other work.
function connect() {
  connection.abort();
  connection = new AbortController();
  part("sign-in").hidden = Boolean(storedToken());
  part("app").hidden = !storedToken();
  if (!storedToken()) part("token").focus();
  if (!storedToken() || document.hidden) return;
  keepFresh(
    connection.signal,
    (snapshot) => {
      showLiveness("");
      show(snapshot);
    },
    showLiveness,
  );
}

part("sign-in").addEventListener("submit", (event) => {
  event.preventDefault();
  keepToken(field("token").value.trim(), field("remember").checked);
  field("token").value = "";
  part("sign-in-error").textContent = "";
  connect();
});

part("sign-out").addEventListener("click", () => {
  forgetToken();
  location.reload();
});

window.addEventListener("token-refused", () => {
  forgetToken();
  /** @type {HTMLDialogElement} */ (part("confirm")).close();
  part("sign-in-error").textContent = "The daemon does not accept that token.";
  connect();
});

const themeKey = "daysync.theme";
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
const systemTheme = () => (systemIsDark.matches ? "dark" : "light");

function applyTheme() {
  const theme = localStorage.getItem(themeKey) || systemTheme();
  document.documentElement.dataset.theme = theme;
  part("theme").textContent = theme === "dark" ? "Light" : "Dark";
}

part("theme").addEventListener("click", () => {
  const next = document.documentElement.dataset.theme === "dark" ? "light" : "dark";
  if (next === systemTheme()) localStorage.removeItem(themeKey);
  else localStorage.setItem(themeKey, next);
  applyTheme();
});

systemIsDark.addEventListener("change", applyTheme);
document.addEventListener("visibilitychange", connect);
applyTheme();
connect();
