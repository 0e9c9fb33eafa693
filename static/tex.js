"use strict";

// Renders TeX in titles and abstracts. KaTeX is fetched only by a page that has some.
(() => {
  // A formula hugs its dollar signs and no digit follows it, so "$5 and $10" stays money.
  const FORMULA = /(\$\$[^$]+\$\$|\$[^\s$][^$]*(?<!\s)\$(?!\d)|\\\(.+?\\\)|\\[A-Za-z]{2,}(?![A-Za-z{])|(?<=\w)[_^]\{[^{}$]{1,20}\})/;
  // Outside formulas, accents become letters of the page's own font.
  const ACCENTED = /(\{)?\\([`'^~=."]|[uvHcdbkr](?=[ {])) ?(?:\{\\?(\w)\}|\\?(\w))(\})?/g;
  const MARKS = new Map([..."`'^~=u.\"rHvdckb"].map((name, place) => [name, "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327\u0328\u0331"[place]]));
  const folder = new URL("vendor/katex/", document.currentScript.src);
  let loading;

  function load() {
    const style = Object.assign(document.createElement("link"), { rel: "stylesheet", href: `${folder}katex.min.css` });
    const script = Object.assign(document.createElement("script"), { src: `${folder}katex.min.js` });
    document.head.append(style, script);
    return new Promise((resolve) => (script.onload = resolve));
  }

  function rendered(source) {
    const span = document.createElement("span");
    try {
      const tex = source.replace(/^(\$+|\\\()|(\$+|\\\))$/g, "");
      katex.render(tex, span, { strict: "ignore", maxSize: 3, maxExpand: 200 });
      return span;
    } catch {
      return source;
    }
  }

  function accented(text) {
    const letter = (_, open = "", name, inner, bare, close = "") =>
      (close ? "" : open) + ((inner ?? bare) + MARKS.get(name)).normalize() + (open ? "" : close);
    return text.replace(ACCENTED, letter);
  }

  async function render() {
    for (const element of document.querySelectorAll(".title, .title a, .byline, .snippet, .abstract, .tex")) {
      for (const node of [...element.childNodes]) {
        if (node.nodeType !== Node.TEXT_NODE || !/[$\\{]/.test(node.data)) continue;
        const parts = node.data.split(FORMULA);
        if (parts.length > 1) await (loading ??= load());
        node.replaceWith(...parts.map((part, place) => (place % 2 ? rendered(part) : accented(part))));
      }
    }
  }

  render();
  document.addEventListener("htmx:afterSettle", render);
})();
