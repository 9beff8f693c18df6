export { septet } from './run';
