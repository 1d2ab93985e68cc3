// Asks for this page again, and swaps in its content when the server says that it differs.
const link = document.getElementById("link");
let version = "";
let timer;

async function refresh() {
  try {
    const reply = await fetch(location.href, { headers: { "If-None-Match": version } });
    if (reply.ok) {
      const page = new DOMParser().parseFromString(await reply.text(), "text/html");
      document.title = page.title;
      document.querySelector("main").replaceWith(page.querySelector("main"));
      version = reply.headers.get("ETag");
    }
    tell(reply.ok || reply.status === 304);
  } catch {
    tell(false);
  }
  clearTimeout(timer);
  timer = setTimeout(refresh, document.hidden ? 30000 : 2000);
}

function tell(isLive) {
  const words = isLive ? "Live" : "Out of date. Run: git smith activity";
  if (link.textContent !== words) link.textContent = words;
  document.body.className = isLive ? "live" : "stale";
}

document.addEventListener("visibilitychange", refresh);
refresh();
