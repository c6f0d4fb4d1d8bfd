import { basename, dirname, isAbsolute } from 'node:path';
import { publishFile } from '../file.js';
import { defaultFolder } from '../folder.js';
import { Atom } from './atom.js';
import { indomSpec, instancesOf, metricSpec, type PerlIndom, type PerlMetric } from './spec.js';

/** A file declared in Perl's way, with its values by name. */
export class PerlHandle {
  readonly close: () => void;
  private readonly atoms = new Map<string, Atom | Map<unknown, Atom>>();

  /** The name may also be an absolute path. */
  constructor(
    name: string,
    cluster: number,
    flags: number,
    metrics: readonly PerlMetric[],
    indoms: readonly PerlIndom[],
  ) {
    const [folder, fileName] = isAbsolute(name) ? [dirname(name), basename(name)] : [defaultFolder(), name];
    const spec = {
      name: fileName,
      cluster,
      flags,
      metrics: metrics.map(metricSpec),
      indoms: indoms.map(indomSpec),
    };
    const { memory, slots, close } = publishFile(folder, spec, false);
    this.close = close;
    const instances = new Map(indoms.map((indom) => [indom[0], instancesOf(indom)]));
    spec.metrics.forEach(({ item, type, serial }, index) => {
      const atoms = slots.get(item)!.map((slot) => new Atom(memory, slot, type));
      const byInstance = instances
        .get(serial)
        ?.map(({ name }, position) => [name, atoms[position]!] as const);
      // Lookups use the names as they were given, before any cutting.
      this.atoms.set(metrics[index]![0], byInstance ? new Map(byInstance) : atoms[0]!);
    });
  }

  /** The instance is ignored for a metric that has none. A number stands for its digits, as in Perl. */
  find(metric: string, instance: string | number | null | undefined): Atom | undefined {
    const found = this.atoms.get(metric);
    return found instanceof Map
      ? found.get(typeof instance === 'number' ? String(instance) : instance)
      : found;
  }
}
