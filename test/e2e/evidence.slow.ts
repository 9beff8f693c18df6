import { needs } from '../support/needs';
import { useRig } from '../support/runs';
import { GO, refusesEmptyTests } from './empty-tests';

jest.setTimeout(600_000);
const rig = useRig('shared worker');

needs('go').test('tests that cannot fail are no evidence, in Go', () => refusesEmptyTests(rig, GO));
