export { septet } from './run';
export { unknownType as default } from './request';
