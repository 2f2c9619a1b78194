// Light or dark. The page follows the system until the reader chooses the other.

const THEME_KEY = "ofcap-theme";

// A sandboxed page, as some CI servers give it, may not touch its storage.
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

export function restoreTheme() {
  const theme = withStorage((storage) => storage.getItem(THEME_KEY));
  if (theme) document.documentElement.dataset.theme = theme;
}

export function switchTheme() {
  const { dataset } = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const theme = (dataset.theme ?? system) === "dark" ? "light" : "dark";
  if (theme === system) {
    delete dataset.theme;
    withStorage((storage) => storage.removeItem(THEME_KEY));
  } else {
    dataset.theme = theme;
    withStorage((storage) => storage.setItem(THEME_KEY, theme));
  }
}
