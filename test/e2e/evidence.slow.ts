import { needs } from '../support/needs';
import { useRig } from '../support/runs';
import { GO, refusesEmptyTests } from './empty-tests';

const rig = useRig();

needs('go').test('tests that cannot fail are no evidence, in Go', () => refusesEmptyTests(rig, GO));
