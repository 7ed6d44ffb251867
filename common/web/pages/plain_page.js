// Shows the reply to an API address that was opened in the browser, which sent no pass for it.

import {headersWith, keptPass} from './pass.js';

const pass = keptPass();
if (pass) {
  const text = await fetch(location.href, {headers: headersWith(pass)})
                   .then(reply => reply.text())
                   .catch(() => 'The master does not answer.');
  document.querySelector('pre')?.replaceChildren(text);
}
