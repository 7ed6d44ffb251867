// Trades the pass in a link's fragment for a cookie. It is served to anyone, so it imports nothing.

/** @param {string} text */
function tell(text) {
  document.getElementById('why')?.replaceChildren(text);
}

async function signIn() {
  const [, pass, route] = /^#(link[.][^/]+)(.*)$/.exec(location.hash) ?? [];
  if (!pass) return;
  history.replaceState(null, '', location.pathname);
  tell('Signing in…');
  try {
    const reply =
        await fetch('signin', {method: 'POST', headers: {Authorization: `Bearer ${pass}`}});
    if (reply.ok)
      location.replace(route ? `./#${route}` : './');
    else
      tell(`Not signed in: ${(await reply.json()).error}.`);
  } catch {
    tell('Not signed in: the master does not answer.');
  }
}

addEventListener('hashchange', signIn);
signIn();
