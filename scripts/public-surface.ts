import { readFileSync } from 'node:fs';
import type { Command } from 'commander';
import ts from 'typescript';
import { flagParser } from '../src/agent/flags.js';
import { buildProgram } from '../src/cli/program.js';
import { PACKAGE_ROOT } from '../src/os/package-info.js';
import { declaredMetrics } from './declared-metrics.js';
import { LIBRARIES } from './libraries.js';

export const PINNED_PATH = `${PACKAGE_ROOT}test/public-surface.txt`;

export function pinnedSurface(): string[] {
  return readFileSync(PINNED_PATH, 'utf8').split('\n').filter(Boolean);
}

/** One line for each thing that a user's program, script or configuration can name. It needs the build. */
export async function publicSurface(): Promise<string[]> {
  const metrics = declaredMetrics().map(
    ({ name, id, type, semantics, units = 'none', instances }) =>
      `metric ${name} ${id.cluster}.${id.item} ${type} ${semantics} ${units} ${instances?.serial ?? 'singular'}`,
  );
  const schema: unknown = JSON.parse(readFileSync(`${PACKAGE_ROOT}pcp-pipe.schema.json`, 'utf8'));
  const flags = [...flagsOf(flagParser()), ...flagsOf(await buildProgram())];
  return [...new Set([...libraryExports(), ...flags, ...metrics, ...keysOf(schema, 'yaml')])].sort();
}

function flagsOf(command: Command, path = `flag ${command.name()}`): string[] {
  const spellings = command.options.flatMap(({ short, long }) => [short, long].flatMap((flag) => flag ?? []));
  return [
    path,
    ...spellings.map((flag) => `${path} ${flag}`),
    ...command.commands.flatMap((subcommand) => flagsOf(subcommand, `${path} ${subcommand.name()}`)),
  ];
}

/** Values and types alike, with the members of each class and interface. */
function libraryExports(): string[] {
  const entryOf = (library: string): string => `${PACKAGE_ROOT}dist/types/${library}/index.d.ts`;
  const program = ts.createProgram(LIBRARIES.map(entryOf), {
    module: ts.ModuleKind.NodeNext,
    noLib: true,
    types: [],
  });
  const checker = program.getTypeChecker();
  return LIBRARIES.flatMap((library) => {
    const file = program.getSourceFile(entryOf(library));
    const module = file && checker.getSymbolAtLocation(file);
    if (!module) throw new Error(`${entryOf(library)} is missing; run npm run build`);
    return checker.getExportsOfModule(module).flatMap((exported) => {
      const symbol = exported.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(exported) : exported;
      const members = checker.getPropertiesOfType(checker.getDeclaredTypeOfSymbol(symbol));
      const names = members.map(({ name }) => name).filter((name) => /^[a-z]/i.test(name));
      const line = `export ${library} ${exported.name}`;
      return [line, ...names.map((name) => `${line}.${name}`)];
    });
  });
}

function keysOf(schema: unknown, path: string): string[] {
  if (typeof schema !== 'object' || schema === null) return [];
  const { properties = {}, ...rest } = schema as { properties?: object };
  return [
    ...Object.entries(properties).flatMap(([key, below]) => [
      `${path} ${key}`,
      ...keysOf(below, `${path} ${key}`),
    ]),
    ...Object.values(rest).flatMap((below) => keysOf(below, path)),
  ];
}
