// A job's counters and settings.

import {el, show} from './dom.js';
import {count} from './format.js';
import {card, hint} from './parts.js';

const MOST_COUNTERS_SHOWN = 300;

/**
 * @param {string} title
 * @param {[string, string][]} pairs
 * @param {string} kind the values' class
 */
function valueGroup(title, pairs, kind) {
  const rows = pairs.map(([name, value]) => el('tr', {}, el('th', {scope: 'row'}, name),
                                               el('td', {class: kind}, value)));
  return rows.length > 0 &&
      el('table', {class: 'values'}, el('caption', {}, title), el('tbody', {}, rows));
}

export class Counters {
  /** @type {NonNullable<Job['counters']>} */
  groups = {};
  filter = el('input',
              {type: 'search', placeholder: 'Filter counters', 'aria-label': 'Filter counters'});
  zeros = el('input', {type: 'checkbox'});
  body = el('div', {class: 'groups'});
  element =
      card('Counters',
           el('div', {class: 'toolbar'}, this.filter, el('label', {}, this.zeros, ' Show zeros')),
           this.body);

  constructor() {
    this.filter.oninput = this.zeros.oninput = () => this.update(this.groups);
  }

  /**
   * The job's own come last from the master, and first here.
   * @param {Job['counters']} groups
   */
  update(groups = {}) {
    this.groups = groups;
    const wanted = this.filter.value.trim().toLowerCase();
    const isOwn = (/** @type {string} */ name) =>
        !/^(Job Counters|Map-Reduce Framework|File \w+ Format Counters |weft)$/.test(name);
    const ordered = Object.entries(groups).sort(([a], [b]) => Number(isOwn(b)) - Number(isOwn(a)));
    let matches = 0;
    const tables = ordered.map(([group, values]) => {
      const kept = Object.entries(values).filter(
          ([name, value]) => (value || this.zeros.checked || isOwn(group)) &&
              `${group} ${name}`.toLowerCase().includes(wanted));
      const room = isOwn(group) ? Math.max(MOST_COUNTERS_SHOWN - matches, 0) : kept.length;
      matches += isOwn(group) ? kept.length : 0;
      return valueGroup(group, kept.slice(0, room).map(([name, value]) => [name, count(value)]),
                        'number');
    });
    const left = matches - MOST_COUNTERS_SHOWN;
    const more = `${count(left)} more of the job's own are left out. The filter finds them.`;
    const none = wanted ? 'No counter matches.' : 'Nothing has been counted.';
    show(this.body, left > 0 && hint(more), tables.some(Boolean) ? tables : hint(none));
  }
}

/** @param {JobSettings} given */
export function settingsTables({program, options, settings}) {
  const sorted = Object.entries(settings).sort(([a], [b]) => a.localeCompare(b));
  return [
    valueGroup('Command', [['program', program], ...Object.entries(options)], 'text'),
    valueGroup('Set for this job', sorted, 'text')
  ];
}
