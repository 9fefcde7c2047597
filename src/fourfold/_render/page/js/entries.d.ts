// bundle.py writes this module from the Python metric entries, so that no formula exists twice.

export interface Counts {
  tp: number;
  fp: number;
  fn: number;
  tn: number;
}

export interface Entry {
  title: string;
  meaning: string;
  /** The formula as it is written. */
  text: string;
  /** Whether it runs from 0 to 1, and so reads well in percent. */
  isShare: boolean;
  formula: (counts: Counts) => number;
  needs: { total: (counts: Counts) => number; ifZero: string; ifZeroForClass: string }[];
}

export const ENTRIES: Record<string, Entry>;
