import { testAccess } from './access';

testAccess([['light', 1280]]);
