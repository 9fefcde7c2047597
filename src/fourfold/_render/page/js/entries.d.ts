// formulas.py writes this module from the Python metric entries, so that no formula exists twice.

import type { Rational } from "./rational.js";

export interface Counts {
  tp: number;
  fp: number;
  fn: number;
  tn: number;
}

/** Counts that may carry each cell's sum of what its cases cost if they are wrong. */
export interface PricedCounts extends Counts {
  priced?: Counts;
  /** In a labelled sample, the fewest and the most of all the rows that may be flagged. */
  flagBounds?: [number, number];
}

export interface Entry {
  title: string;
  inSentence: string;
  meaning: string;
  /** The formula as it is written. */
  text: string;
  /** Whether it is a number of cases rather than a ratio. */
  isAmount: boolean;
  /** Whether it runs from 0 to 1, and so reads well in percent. */
  isShare: boolean;
  low: number;
  high: number;
  better: "higher" | "lower" | null;
  exact: (counts: Record<keyof Counts, Rational>) => Rational;
  formula: (counts: Counts) => number;
  needs: { total: (counts: Counts) => number; ifZero: string; ifZeroForClass: string }[];
}

export const ENTRIES: Record<string, Entry>;
