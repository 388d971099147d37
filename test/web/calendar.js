// The Calendar tab, in a browser that is not on the server's UTC.
import assert from 'node:assert/strict';

import * as steps from './steps.js';

const {box, button, confirmation, editor, eventually, field, finder, listed, save, sees} = steps;

/** One in which no test runs over midnight, when the calendar moves on. */
const timezoneId = new Date().getUTCHours() < 18 ? 'Europe/Berlin' : 'America/Chicago';

const calendar = page => page.getByRole('application', {name: 'Calendar'});
const block = (page, name) => calendar(page).getByRole('button', {name});
const status = page => page.locator('#calendar-status');
const onTheClock = time => new Date(time).toLocaleString('sv', {timeZone: timezoneId}).slice(0, 16);
const of = team => listed().filter(each => each.team === team);

/** As the fields have it. */
function dayAhead(days) {
  const date = new Date(`${onTheClock(Date.now()).slice(0, 10)}T12:00Z`);
  date.setUTCDate(date.getUTCDate() + days);
  return date.toISOString().slice(0, 10);
}

/** The middle of that day, in the view of a month. */
const atDay = days => (days + 0.5) / 31;

async function open(page) {
  await steps.openAsAdministrator(page);
  await steps.showTab(page, 'Calendar');
}

export async function showEverything(page) {
  const under = async (node, days, text) => {
    await page.mouse.move(...await steps.inCalendar(page, node, atDay(days)));
    await sees(status(page), text);
  };
  await open(page);
  await block(page, /^speech \(stands in for gpu3\).*gpu4/).waitFor();
  await block(page, /^guests \(on loan from vision\) from .*: gpu2/).waitFor();
  assert.equal(await block(page, /^guests \(weekly\).*cpu\[1-2\]/).count(), 3);
  await under('gpu1', 2, /^gpu1: vision until/);
  await under('gpu1', 19, /vision until .*Drains for speech from/);
  await under('gpu1', 23, /^gpu1: speech from/);
  await under('gpu2', 23, /^gpu2: Unreserved$/);
  await under('gpu2', 27, 'Slurm maintenance firmware from');
  await under('gpu3', 2, 'Down now');

  const [lanes, loan] = [
    await page.locator('#calendar-lanes').boundingBox(), await block(page, /on loan/).boundingBox()
  ];
  assert(Math.abs(31 * loan.width / lanes.width - 4) < 0.1, 'a loan of four days is as wide');
  await page.getByLabel('Grouping').selectOption('By GPU type');
  await eventually(
      () => page.locator('#calendar-names .group b').allInnerTexts(), ['a100', 'h100', 'No GPU']);
  await page.getByLabel('Filter the calendar').fill('gpu[1,4]');
  await eventually(() => page.locator('#calendar-names .name').allInnerTexts(), ['gpu4', 'gpu1']);
  await page.getByLabel('Time shown').selectOption('Day');
  assert.equal(await block(page, /^speech from/).count(), 0);
  await page.getByLabel('Time shown').selectOption('Half year');
  await block(page, /^speech from/).waitFor();
  await button(page, 'Later').click();
  await block(page, /^vision/).waitFor({state: 'hidden'});
  await button(page, 'Today').click();
  await block(page, /^vision/).waitFor();
}

export async function dragExtendAndFind(page) {
  await open(page);
  await steps.drag(page, ['gpu2', atDay(3)], ['gpu4', atDay(5)]);
  await sees(editor(page), 'Left out, as they cannot be had then: gpu3');
  await editor(page).getByLabel('Team', {exact: true}).selectOption('vision');
  await save(editor(page), 'Reserve');
  const times = team =>
      of(team).map(({nodes, start, end}) => [nodes, onTheClock(start), onTheClock(end)]);
  assert.deepEqual(times('vision'), [['gpu[2,4]', `${dayAhead(3)} 00:00`, `${dayAhead(6)} 00:00`]]);

  await block(page, /^vision/).first().click();
  await button(editor(page), '+ week').click();
  await save(editor(page), 'Save changes');
  assert.equal(times('vision')[0][2], `${dayAhead(13)} 00:00`);

  // It stops at what is in the way, to the second.
  await steps.drag(page, ['gpu3', atDay(12)], ['gpu3', atDay(1)]);
  await editor(page).getByLabel('Team', {exact: true}).selectOption('guests');
  await save(editor(page), 'Reserve');
  assert.equal(of('guests')[0].start, of('speech')[0].end);

  await button(page, 'Find a slot').click();
  await finder(page).getByLabel('Team', {exact: true}).selectOption('speech');
  await finder(page).getByLabel('How many').fill('99');
  await sees(finder(page), 'there are only 6');
  assert.doesNotMatch(await finder(page).innerText(), /reservectl|--/);
  await finder(page).getByLabel('How many').fill('8');
  await finder(page).getByLabel('Of what').selectOption('GPUs');
  await finder(page).getByLabel('Which GPU').selectOption('h100');
  await finder(page).getByLabel('How long').fill('5');
  await sees(finder(page), 'gpu[1-2]');
  await button(finder(page), 'Book this…').click();
  await save(editor(page), 'Reserve');
  assert.deepEqual(times('speech')[1].slice(0, 2), ['gpu[1-2]', `${dayAhead(13)} 00:00`]);
}

/** Berlin's clocks go forward on 25 March 2091. */
export async function repeatAndSkip(page) {
  const series = () => of('guests').map(({start, times, last_end}) => [start, times, last_end]);
  await steps.openAsAdministrator(page);
  await steps.startReserving(page, 'guests');
  await field(editor(page), 'Starts').fill('2091-03-13T10:00');
  await field(editor(page), 'Ends').fill('2091-03-13T12:00');
  await field(editor(page), 'Repeats').selectOption('Weekly');
  await field(editor(page), 'Until').first().fill('2091-03-27');
  await button(editor(page), 'Pick for me…').click();
  await finder(page).getByLabel('Which GPU').selectOption('a100');
  await sees(finder(page), 'gpu4');
  await button(finder(page), 'Select these').click();
  assert(await box(page, 'gpu3').isDisabled(), 'speech has it on the second Tuesday');
  await save(editor(page), 'Reserve');
  assert.deepEqual(series(), [['2091-03-13T09:00:00Z', 3, '2091-03-27T10:00:00Z']]);

  const {id} = of('guests')[0];
  await steps.chooseFromMenu(page, `reservation ${id}`, 'Skip an occurrence');
  await confirmation(page).getByRole('combobox').selectOption('20 Mar 2091, 10:00');
  await save(confirmation(page), 'Skip it');
  await steps.openReservation(page, id);
  await editor(page).locator('#until').fill('2091-04-10');
  await save(editor(page), 'Save changes');
  assert.deepEqual(series(), [['2091-03-13T09:00:00Z', 4, '2091-04-10T10:00:00Z']]);
}

export async function byKeyboard(page) {
  const {keyboard} = page;
  const press = async (...keys) => {
    for (const key of keys) await keyboard.press(key);
  };
  await open(page);
  await page.getByLabel('Filter the calendar').focus();
  await press('Tab', 'ArrowDown', 'ArrowDown', 'ArrowRight');
  await sees(status(page), /^gpu1, .*: Unreserved/);
  await press('Shift+ArrowDown', 'Shift+ArrowRight');
  await sees(status(page), /^2 nodes/);
  await press('Enter');
  await editor(page).waitFor();
  await press('v');
  await sees(editor(page), '+ vision gpu[1-2]');
  await button(editor(page), 'Reserve').press('Enter');
  await editor(page).waitFor({state: 'hidden'});
  assert.deepEqual(
      of('vision').map(({start, end}) => [onTheClock(start), onTheClock(end)]),
      [[`${dayAhead(1)} 00:00`, `${dayAhead(3)} 00:00`]]);
  assert(await steps.hasFocus(calendar(page)));
  await press('Escape', 'Enter');
  await sees(editor(page), `Reservation ${of('vision')[0].id}`);
}

for (const test of [showEverything, dragExtendAndFind, byKeyboard]) test.device = {timezoneId};
