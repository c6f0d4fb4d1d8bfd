import { PM_ERR, PcpError } from '../model/errors.js';
import { NO_INDOM, NO_INSTANCE } from '../model/ids.js';
import type { LabelSet, Labels } from '../model/labels.js';
import type { Instance } from '../model/metric.js';
import type { Reply, Request } from '../wire/messages.js';
import type { Catalogue } from './catalogue.js';
import type { Exchange } from './exchange.js';
import { listInstances } from './instances.js';

type Of<Kind extends Request['kind']> = Extract<Request, { kind: Kind }>;
export type MetadataRequest = Of<
  'descriptor' | 'instances' | 'text' | 'labels' | 'nameOf' | 'lookup' | 'children' | 'traverse'
>;

/** Answers the requests that need no values. */
export async function describe(
  request: MetadataRequest,
  exchange: Exchange,
  domainLabels: Labels | undefined,
): Promise<Reply> {
  const { catalogue } = exchange;
  switch (request.kind) {
    case 'descriptor':
      return { kind: 'descriptor', descriptor: catalogue.entry(request.pmid).descriptor };
    case 'instances': {
      const instances = chooseInstances(await listInstances(request.indom, exchange), request);
      return { kind: 'instances', indom: request.indom, instances };
    }
    case 'text':
      return { kind: 'text', id: request.id, text: helpFor(request, catalogue) };
    case 'labels':
      return { ...request, sets: await labelSets(request, exchange, domainLabels) };
    case 'nameOf':
      return { kind: 'names', names: [catalogue.entry(request.pmid).metric.name] };
    case 'lookup':
      return { kind: 'ids', pmids: request.names.map((name) => catalogue.named(name).descriptor.pmid) };
    case 'children': {
      const children = catalogue.childrenOf(request.name);
      const names = children.map((child) => child.slice(request.name.length + 1));
      const isSubtree = request.withStatus ? children.map((child) => catalogue.isSubtree(child)) : undefined;
      return { kind: 'names', names, isSubtree };
    }
    case 'traverse':
      return { kind: 'names', names: catalogue.leavesOf(request.name) };
  }
}

function chooseInstances(all: readonly Instance[], { id, name }: Of<'instances'>): readonly Instance[] {
  if (id === undefined && name === undefined) return all;
  // PCP lets a name be given up to its first space.
  const chosen = all.find((one) => one.id === id || one.name === name || one.name.split(' ', 1)[0] === name);
  if (!chosen) throw new PcpError(PM_ERR.INST);
  return [chosen];
}

function helpFor({ id, of, long }: Of<'text'>, catalogue: Catalogue): string {
  const { help, longHelp }: { help?: string; longHelp?: string } =
    of === 'indom' ? catalogue.indom(id) : catalogue.entry(id).metric;
  const text = long ? (longHelp ?? help) : help;
  if (!text) throw new PcpError(PM_ERR.TEXT);
  return text;
}

async function labelSets(
  { level, id }: Of<'labels'>,
  exchange: Exchange,
  domainLabels: Labels | undefined,
): Promise<LabelSet[]> {
  const { catalogue } = exchange;
  const single = (labels: Labels | undefined): LabelSet[] =>
    labels ? [{ instance: NO_INSTANCE, labels }] : [];
  switch (level) {
    case 'domain':
      return single(domainLabels);
    case 'item':
      return single(catalogue.entry(id).metric.labels);
    case 'indom':
      return id === NO_INDOM ? [] : single(catalogue.indom(id).labels);
    case 'instances': {
      const members = id === NO_INDOM ? [] : await listInstances(id, exchange);
      if (!members.some(({ labels }) => labels)) return [];
      return members.map(({ id: instance, labels = {} }) => ({ instance, labels }));
    }
    default:
      return [];
  }
}
