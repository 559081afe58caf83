// A notebook built with no address in course.yml learns, as it is downloaded, where the site is.
const site = new URL("..", import.meta.url).href;
// The address goes into Markdown links and a pip command, where brackets and dollars would mean something.
const inert = site.replace(/[^\w:/.%~[\]-]/g, (mark) => `%${mark.charCodeAt(0).toString(16)}`);

for (const link of document.querySelectorAll('a[href$=".ipynb"]')) {
  if (!link.href.startsWith(site)) continue;
  link.addEventListener("click", async (event) => {
    event.preventDefault();
    const reply = await fetch(link.href);
    if (!reply.ok) return location.assign(link.href);
    const located = (await reply.text()).replaceAll("../_site/", inert);
    Object.assign(document.createElement("a"), {
      href: URL.createObjectURL(new Blob([located], { type: "application/x-ipynb+json" })),
      download: decodeURIComponent(link.pathname.split("/").pop()),
    }).click();
  });
}
