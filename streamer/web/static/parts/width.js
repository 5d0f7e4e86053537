// For pictures that are drawn in pixels, so that their lettering keeps its size on any screen.

import { useLayoutEffect, useRef, useState } from "../libraries.js";

/** A ref for an element, and its width: 0 until it is known. */
export function useWidth() {
  const element = useRef();
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([{ contentRect }]) => setWidth(contentRect.width));
    observer.observe(element.current);
    return () => observer.disconnect();
  }, []);
  return [element, width];
}
