import fc from 'fast-check';
import { checkImage, imageHeader, imageTag, tagsIn } from '../../../domain/models/images';
import { png } from '../../support/images';

const hex = (text: string): Buffer => Buffer.from(text.replaceAll(' ', ''), 'hex');
const webp = (rest: string): Buffer => hex(`52494646 00000000 57454250 565038${rest}`);
const IMAGES: [string, Buffer][] = [
  ['png', png(300, 2)],
  ['gif', hex('474946383961 2c01 0200')],
  ['jpeg', hex('ffd8 ffe1 0008 ffc000110800 ffc4 0002 ffffc2 0011 08 0002 012c')],
  ['webp', webp('20 00000000 000000 9d012a 2c01 0200')],
  ['webp', webp('4c 00000000 2f 2b410000')],
  ['webp', webp('58 0a000000 00000000 2b0100 010000')],
];

test.each(IMAGES)('a %s is known by its content', (type, bytes) => {
  expect(imageHeader(bytes)).toEqual({ mediaType: `image/${type}`, width: 300, height: 2 });
  for (let length = 0; length < 10; length++) expect(imageHeader(bytes.subarray(0, length))).toBeUndefined();
});

test.each([
  [Buffer.from('<svg xmlns="http://www.w3.org/2000/svg"/>'), 'not a PNG, JPEG, GIF or WebP'],
  [Buffer.from('GIF89a is a format, and this is a text about it.'), /pixels|not a PNG/],
  [png(8001, 1), '8001 by 1 pixels'],
  [Buffer.concat([png(1, 1), Buffer.alloc(4e6)]), 'larger than 3.75 MiB'],
])('what a provider would refuse is refused (%#)', (bytes, why) =>
  expect(() => checkImage('a.png', bytes)).toThrow(why),
);

test('a tag is found again, whatever the name', () => {
  const id = '0123456789abcdef';
  const tagged = (name: string): boolean => tagsIn(`See ${imageTag(name, id)}`)[0]?.id === id;
  fc.assert(fc.property(fc.string({ unit: 'binary', maxLength: 200, size: 'max' }), tagged), { seed: 1 });
});
