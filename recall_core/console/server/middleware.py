"""What every request passes through: who may ask, what a refusal looks like, and the headers."""

from http import HTTPStatus

from aiohttp import hdrs, web
from aiohttp.typedefs import Handler, Middleware

from recall_core.console.refusals import Refusal, explained
from recall_core.console.server.access import Access
from recall_core.errors import CanceledError, RecallError

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": POLICY,
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
LOCKED = "Open the link that the robot gave when it started, or scan its code."


def guard(access: Access) -> Middleware:
    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        try:
            _admit(access, request)
            return await handler(request)
        except CanceledError:
            return web.json_response({"canceled": True})
        except RecallError as error:
            status, text = explained(error)
            return web.json_response({"error": text}, status=status)

    return check


async def add_headers(_: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(HEADERS)


def _admit(access: Access, request: web.Request) -> None:
    host, origin = request.headers.get(hdrs.HOST, ""), request.headers.get(hdrs.ORIGIN)
    if not access.knows_host(host):
        text = "The console does not answer to this name. Use its link, or set console_url."
        raise Refusal(text, HTTPStatus.MISDIRECTED_REQUEST)
    if request.match_info.route.name in ("page", "file"):  # they hold nothing of the robot's
        return
    # A browser leaves the origin out of a plain GET, as for an image, but then says this.
    foreign = request.headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin")
    if foreign or (origin is not None and not access.is_own_origin(origin, request.scheme, host)):
        raise Refusal("Other sites' pages cannot use the console.", HTTPStatus.FORBIDDEN)
    if not access.admits(_secret_in(request)):
        raise Refusal(LOCKED, HTTPStatus.UNAUTHORIZED)
    if access.view_only and request.method != hdrs.METH_GET:
        raise Refusal("This console is for looking only.", HTTPStatus.FORBIDDEN)


def _secret_in(request: web.Request) -> str:
    """Never a cookie, which would also go to the robot's other ports. A page can give a WebSocket
    no header but its protocols.
    """
    if protocols := request.headers.get(hdrs.SEC_WEBSOCKET_PROTOCOL):
        return protocols.rpartition(",")[2].strip()
    return request.headers.get(hdrs.AUTHORIZATION, "").removeprefix("Bearer ")
