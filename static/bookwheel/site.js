// Progressive enhancement: an error banner for failed htmx requests, and the print and copy buttons.

const errorBanner = document.getElementById("request-error");
for (const eventName of ["htmx:responseError", "htmx:sendError"]) {
  document.addEventListener(eventName, () => (errorBanner.hidden = false));
}
document.addEventListener("htmx:beforeRequest", () => (errorBanner.hidden = true));

document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  // An expired session redirects to the full sign-in page, which must not be swapped into a fragment.
  if (new URL(detail.xhr.responseURL).pathname === "/accounts/login/") {
    detail.shouldSwap = false;
    location.reload();
  }
});

document.addEventListener("click", async ({ target }) => {
  if (target.closest("[data-print]")) print();
  if (target.dataset.copy) {
    const field = document.getElementById(target.dataset.copy);
    field.select();
    // The Clipboard API requires a secure context. Without it, the text stays selected.
    if (!navigator.clipboard) return;
    await navigator.clipboard.writeText(field.value);
    target.textContent = target.dataset.done;
  }
});
