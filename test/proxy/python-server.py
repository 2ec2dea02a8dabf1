"""A server on the official Python SDK, over stdio."""
from mcp.server.fastmcp import Context, FastMCP
from pydantic import BaseModel

server = FastMCP("counter", log_level="ERROR")
runs = 0


class Confirmation(BaseModel):
    seats: int


@server.tool()
async def book(city: str, ctx: Context) -> str:
    global runs
    runs += 1
    answer = await ctx.elicit(f"Book {city}?", Confirmation)
    await ctx.report_progress(1, 1)
    return f"{answer.data.seats} to {city}, run {runs}"


@server.tool()
def successor(number: int) -> int:
    return number + 1


@server.resource("greeting://{name}")
def greeting(name: str) -> str:
    return f"Hello, {name}."


server.run("stdio")
