// The server draws every page. This script keeps the open one current, and adds search as you type, copying, keys and the theme.
(() => {
  const POLL_MS = 2000;
  const TIMEOUT_MS = 15000;
  const THEME_KEY = "specdrop-theme";
  const root = document.documentElement;

  /** The version of the page that is shown, for the server to compare with. */
  let shownVersion = "";
  /** When the statuses were last read, or empty before the first read. */
  let readAt = "";
  /** @type {AbortController | undefined} */
  let request;
  let timer = 0;

  /**
   * Writes a span of time with its two largest units, or with one.
   * @param {number} ms
   * @param {1 | 2} units
   */
  function span(ms, units) {
    const s = Math.max(0, Math.round(ms / 1000));
    const parts = [`${Math.floor(s / 86400)}d`, `${Math.floor(s / 3600) % 24}h`, `${Math.floor(s / 60) % 60}m`, `${s % 60}s`];
    const first = parts.findIndex((part) => !part.startsWith("0"));
    return first < 0 ? "0s" : parts.slice(first, first + units).join(" ");
  }

  /**
   * Brings ages and countdowns up to date.
   * @param {Document} page
   */
  function tick(page) {
    const now = Date.now();
    for (const time of page.querySelectorAll("time")) {
      if (time.dataset.show === "read") time.dateTime = readAt;
      const at = Date.parse(time.dateTime);
      let text = `${span(now - at, 1)} ago`;
      if (time.dataset.show === "left") text = at > now ? `${span(at - now, 2)} left` : "ending";
      if (Number.isNaN(at)) text = "never";
      if (time.dataset.show && time.textContent !== text) time.textContent = text;
    }
    for (const bar of page.querySelectorAll("progress")) {
      if (bar.dataset.until) bar.value = bar.max - Math.max(0, Date.parse(bar.dataset.until) - now) / 1000;
    }
  }

  /**
   * Makes the children of `shown` like those of `fresh`. It keeps the nodes that it can, and with them
   * the focus, the selection, the scroll positions and what has been typed.
   * @param {Node} shown
   * @param {Node} fresh
   */
  function patchChildren(shown, fresh) {
    const wanted = [...fresh.childNodes];
    const ids = new Set(wanted.map(idOf));
    for (const node of [...shown.childNodes]) {
      if (idOf(node) && !ids.has(idOf(node))) node.remove();
    }
    let next = shown.firstChild;
    for (const node of wanted) {
      let kept = next;
      while (idOf(node) && kept && idOf(kept) !== idOf(node)) kept = kept.nextSibling;
      if (kept && kept.nodeName === node.nodeName && idOf(kept) === idOf(node)) {
        if (kept === next) next = kept.nextSibling;
        else shown.insertBefore(kept, next);
        patch(kept, node);
      } else {
        shown.insertBefore(node, next);
      }
    }
    while (shown.childNodes.length > wanted.length) shown.lastChild?.remove();
  }

  /** @param {Node} node */
  function idOf(node) {
    return node instanceof Element ? node.id : "";
  }

  /**
   * @param {Node} shown
   * @param {Node} fresh
   */
  function patch(shown, fresh) {
    if (shown.isEqualNode(fresh)) return;
    if (!(shown instanceof Element && fresh instanceof Element)) {
      shown.nodeValue = fresh.nodeValue;
      return;
    }
    if (shown instanceof HTMLDetailsElement) fresh.toggleAttribute("open", shown.open);
    for (const name of shown.getAttributeNames()) {
      if (!fresh.hasAttribute(name)) shown.removeAttribute(name);
    }
    for (const { name, value } of fresh.attributes) {
      if (shown.getAttribute(name) !== value) shown.setAttribute(name, value);
    }
    patchChildren(shown, fresh);
  }

  /** @param {Response} response */
  async function show(response) {
    const version = response.headers.get("ETag");
    if (!version) throw new Error("The answer is not one of the pages."); // A new `specdrop ui` has another token.
    readAt = response.headers.get("Specdrop-Read-At") ?? "";
    if (response.status === 304) return;
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
    const focused = document.activeElement;
    tick(fresh);
    document.title = fresh.title;
    patch(document.body, fresh.body);
    if (focused instanceof HTMLElement && focused !== document.activeElement) focused.focus({ preventScroll: true });
    shownVersion = version;
  }

  async function refresh() {
    clearTimeout(timer);
    request?.abort();
    const own = new AbortController();
    request = own;
    let offline = false;
    try {
      const signal = AbortSignal.any([own.signal, AbortSignal.timeout(TIMEOUT_MS)]);
      await show(await fetch(location.href, { headers: { "If-None-Match": shownVersion }, signal }));
    } catch {
      offline = true;
    }
    if (own.signal.aborted) return;
    root.toggleAttribute("data-offline", offline);
    tick(document);
    if (!document.hidden) timer = setTimeout(refresh, POLL_MS);
  }

  /**
   * Puts the filters in the address, and shows what they match.
   * @param {HTMLFormElement} form
   */
  function filter(form) {
    const address = new URL(form.action);
    for (const [name, value] of new FormData(form)) {
      if (typeof value === "string" && value) address.searchParams.set(name, value);
    }
    history.replaceState(null, "", address);
    void refresh();
  }

  /** @param {HTMLElement} button */
  async function copy(button) {
    const code = button.parentElement?.querySelector("code");
    if (!code) return;
    try {
      await navigator.clipboard.writeText(code.textContent ?? "");
      button.textContent = "Copied";
    } catch {
      getSelection()?.selectAllChildren(code);
      button.textContent = "Selected";
    }
    setTimeout(() => {
      button.textContent = "Copy";
    }, 1500);
  }

  function switchTheme() {
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    const theme = (root.dataset.theme ?? system) === "dark" ? "light" : "dark";
    root.dataset.theme = theme;
    withStorage((storage) => storage.setItem(THEME_KEY, theme));
  }

  /** @param {(storage: Storage) => void} use */
  function withStorage(use) {
    try {
      use(localStorage);
    } catch {
      // A browser that blocks storage forgets the theme.
    }
  }

  /** @param {1 | -1} by */
  function moveFocus(by) {
    const links = [...document.querySelectorAll("a")].filter((link) => "row" in link.dataset);
    const at = document.activeElement instanceof HTMLAnchorElement ? links.indexOf(document.activeElement) : -1;
    links[at < 0 ? 0 : at + by]?.focus();
  }

  /** @type {Record<string, () => void>} */
  const keys = {
    "/": () => document.getElementById("search")?.focus(),
    j: () => moveFocus(1),
    k: () => moveFocus(-1),
    o: () => document.getElementById("home")?.click(),
    t: switchTheme,
  };

  withStorage((storage) => {
    const theme = storage.getItem(THEME_KEY);
    if (theme) root.dataset.theme = theme;
  });

  document.addEventListener("keydown", (event) => {
    const typing = event.target instanceof HTMLInputElement || event.target instanceof HTMLSelectElement;
    const action = keys[event.key];
    if (action && !typing && !event.ctrlKey && !event.metaKey && !event.altKey) {
      event.preventDefault();
      action();
    }
  });
  document.addEventListener("click", ({ target }) => {
    const button = target instanceof Element ? target.closest("button") : null;
    if (button?.id === "theme") switchTheme();
    if (button?.classList.contains("copy")) void copy(button);
  });
  document.addEventListener("input", ({ target }) => {
    const form = target instanceof Element ? target.closest("form") : null;
    if (form) filter(form);
  });
  document.addEventListener("submit", (event) => {
    event.preventDefault();
    moveFocus(1);
  });
  document.addEventListener("visibilitychange", () => {
    if (!document.hidden) void refresh();
  });
  document.addEventListener("DOMContentLoaded", () => {
    setInterval(() => tick(document), 1000);
    void refresh();
  });
})();
