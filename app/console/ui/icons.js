// Line icons, each one path on a 24-unit grid.

const SVG = "http://www.w3.org/2000/svg";
const ring = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;
const FRAME = "M6 4h12a2 2 0 0 1 2 2v12a2 2 0 0 1-2 2H6a2 2 0 0 1-2-2V6a2 2 0 0 1 2-2z";
const CORNERS = "M3 8V5a2 2 0 0 1 2-2h3M16 3h3a2 2 0 0 1 2 2v3M21 16v3a2 2 0 0 1-2 2h-3M8 21H5a2 2 0 0 1-2-2v-3";
const SMILE = "M9.5 9.5v1M14.5 9.5v1M9 14.5c1.6 1.6 4.4 1.6 6 0";
const PATHS = {
  alert: "M12 4 2.5 20h19zM12 10v4.5M12 17.3v.2",
  book: "M5 19V6a2 2 0 0 1 2-2h12v13H7a2 2 0 0 0 0 4h12M9 8h6",
  camera: `M3 8h4l2-3h6l2 3h4v11H3z${ring(12, 13, 3.2)}`,
  chart: "M4 4v16h16M8 15l4-5 3 2 5-6",
  check: "m5 12.5 4.5 4.5L19 7.5",
  clock: `${ring(12, 12, 9)}M12 7v5l3 2`,
  close: "M6 6l12 12M18 6 6 18",
  copy: "M9 9h11v11H9zM5 15H4V4h11v1",
  download: "M12 4v11M7.5 11l4.5 4.5 4.5-4.5M4 20h16",
  eye: `M2 12c5-9 15-9 20 0-5 9-15 9-20 0z${ring(12, 12, 3)}`,
  face: CORNERS + SMILE,
  face_crop: FRAME + SMILE,
  grid: "M4 4h6.5v6.5H4zM13.5 4H20v6.5h-6.5zM4 13.5h6.5V20H4zM13.5 13.5H20V20h-6.5z",
  hand: "M8.6 22.5v-2.3L3.4 13.6a1.15 1.15 0 0 1 1.8-1.4l2.3 2.4L6.6 4.6a1.1 1.1 0 0 1 2.2-.2l1.1 6.4.3-8.2a1.1 1.1 0 0 1 2.2 0l.3 8.2 1.2-7.1a1.1 1.1 0 0 1 2.2.3l-.7 7.5 2-4.7a1 1 0 0 1 1.9.7l-2 7-1.9 5.7v2.3",
  image: `${FRAME}${ring(9, 9.5, 1.3)}M5 19l9-7 6 5`,
  info: `${ring(12, 12, 9)}M12 11v5.5M12 7.7v.2`,
  key: `${ring(8, 15.5, 4)}M11 12.5 20 3.5M16.5 7l3 3`,
  knuckle: "M2 6.5h14.5a5.5 5.5 0 0 1 0 11H2M7.5 9.5c-1 1.5-1 3.5 0 5M10.5 9v6M13.5 9.5c1 1.5 1 3.5 0 5",
  layers: "m12 3 9 5-9 5-9-5zM3 12.5l9 5 9-5M3 16.5l9 5 9-5",
  leave: "M10 4H5v16h5M10 12h11M17 8l4 4-4 4",
  menu: "M4 7h16M4 12h16M4 17h16",
  people: `${ring(9, 8, 3.5)}M2.5 20c0-8 13-8 13 0M16 4.7c3.3 1 3.3 5.6 0 6.6M18 14.6c2.2.8 3.5 2.6 3.5 5.4`,
  plus: "M12 5v14M5 12h14",
  question: `${ring(12, 12, 9)}M9.5 9.5c0-3.3 5-3.3 5 0 0 2-2.5 1.8-2.5 4M12 16.6v.2`,
  search: `${ring(11, 11, 6.5)}M16 16l4.5 4.5`,
  sliders: `M4 7h9M17 7h3M4 17h3M11 17h9${ring(15, 7, 2)}${ring(9, 17, 2)}`,
  swap: "M4 8h15l-3.5-3.5M20 16H5l3.5 3.5",
  theme: `${ring(12, 12, 8.5)}M12 3.5v17M12 8h7M12 12h8.5M12 16h7`,
  trash: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13M10 11v5M14 11v5",
  upload: "M12 16V5M7.5 9 12 4.5 16.5 9M4 20h16",
  vector: "M7 4H4v16h3M17 4h3v16h-3M9 15v-3M12 15V8M15 15v-5",
};

export function icon(name) {
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("aria-hidden", "true");
  svg.classList.add("icon");
  svg.appendChild(document.createElementNS(SVG, "path")).setAttribute("d", PATHS[name]);
  return svg;
}
