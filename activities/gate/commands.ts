import { z } from 'zod';
import { GateCommands } from '../../domain/gate';
import { layered, type Origin, type SourcedCommands } from '../../domain/gate-origins';
import { parseYaml } from '../../infra/config';
import { repoEntry } from '../workspace/supplies';
import type { Site } from '../workspace/types';
import { detectCommands } from './detect';
import { recall } from './remembered';

const RepositoryFile = z.strictObject({ gate: GateCommands.default({}) });

type Layer = [Origin, GateCommands | undefined];

export async function gateCommands(site: Site, commit: string): Promise<GateCommands> {
  return (await findCommands(site, commit)).commands;
}

/**
 * The operator's keys, over the commit's septet.yaml, over what its files show. Commands that a person approved take
 * the place of the last two, whole: they were proven together.
 */
export async function findCommands(site: Site, commit: string): Promise<SourcedCommands> {
  return layered(...(await repositoryLayers(site, commit)), ...operatorLayers(site));
}

/** The commit under judgement does not choose how it is tested. Only what it installs follows its own manifests. */
export async function commandsAgainstBase(site: Site, commit: string, base: string): Promise<SourcedCommands> {
  const [ofBase, operators] = [await repositoryLayers(site, base), operatorLayers(site)];
  const written = ofBase.filter(([origin]) => origin !== 'detected');
  if (!layered(...ofBase, ...operators).commands.test) {
    return layered(...(await repositoryLayers(site, commit)), ...written, ...operators);
  }
  const [[origin, ofDetection] = []] = ofBase;
  if (origin !== 'detected') return layered(...ofBase, ...operators);
  const { setup = ofDetection?.setup, build } = await detectCommands(site.repository, commit);
  return layered(['detected', { build, ...ofDetection, setup }], ...written, ...operators);
}

export async function changesSeptetYaml({ repository }: Site, base: string, commit: string): Promise<boolean> {
  const [before, after] = await Promise.all([base, commit].map((each) => repository.readFile(each, 'septet.yaml')));
  return before?.toString() !== after?.toString();
}

async function repositoryLayers(site: Site, commit: string): Promise<Layer[]> {
  const remembered = await recall(site, commit);
  if (remembered) return [['remembered', remembered.commands]];
  const [detected, file] = await Promise.all([
    detectCommands(site.repository, commit),
    site.repository.readFile(commit, 'septet.yaml'),
  ]);
  return [
    ['detected', detected],
    ['septet.yaml', file && parseYaml(file.toString(), RepositoryFile, 'septet.yaml').gate],
  ];
}

function operatorLayers({ source, config, env }: Site): Layer[] {
  return [
    ['configuration', config.gate],
    ['repos', repoEntry(source, config, env)?.gate],
  ];
}
