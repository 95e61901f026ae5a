// What a plot is told to draw.

import type { Point } from './drawing.js';
import type { Slices } from './slices.js';

export interface Painter {
  context: CanvasRenderingContext2D;
  /** These two give device pixels. */
  x(value: number): number;
  y(value: number): number;
  pixel: number;
  /** By a place in the palette. */
  colour(index: number): string;
}

export interface Inspection {
  /** The series or cell under the pointer, without its time. */
  point: Point;
  lines: { label: string; value: string; colour?: number; isPicked?: boolean }[];
}

export interface Chart {
  slices: Slices;
  range: [number, number];
  /** For a side axis of categories, from the bottom, each of height 1. */
  labels?: string[];
  paint(painter: Painter): void;
  inspect(index: number, y: number): Inspection;
}

/** A line on every chart over that time. */
export interface Mark {
  time: number;
  label: string;
  kind: 'alert' | 'gap';
}
