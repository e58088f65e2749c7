// A canvas cannot read CSS variables, so the charts' colours are here.
import { useTheme } from "../lib/theme";

const palettes = {
  light: {
    series: ["#5b5bd6", "#0d9488", "#d97706", "#db2777", "#0284c7", "#65a30d", "#9333ea", "#a16207", "#64748b", "#0891b2"],
    ink: "#1c2030",
    contrast: "#e0720b",
    axis: "#636a7e",
    grid: "#eceef4",
    future: "#f6f6fd",
  },
  dark: {
    series: ["#9b9ef9", "#2dd4bf", "#fbbf24", "#f472b6", "#38bdf8", "#a3e635", "#d8a4fe", "#d6b370", "#94a3b8", "#67e8f9"],
    ink: "#e7e9f2",
    contrast: "#fb9a3c",
    axis: "#979db2",
    grid: "#282c3b",
    future: "#1f2233",
  },
};

export type Palette = typeof palettes.light;

export function usePalette(): Palette {
  return palettes[useTheme()];
}

export function seriesColour(palette: Palette, index: number): string {
  return palette.series[index % palette.series.length]!;
}
