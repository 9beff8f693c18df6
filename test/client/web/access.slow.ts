import { testAccess } from './access';

testAccess([
  ['light', 390],
  ['dark', 1280],
  ['dark', 390],
]);
