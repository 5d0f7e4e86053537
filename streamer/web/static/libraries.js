// The vendored libraries are plain scripts, which leave their names on the window.

export const { render } = preact;
export const { useEffect, useLayoutEffect, useMemo, useRef, useState } = preactHooks;

/** Markup in a template literal. Every value put into it stays text. */
export const html = htm.bind(preact.h);
