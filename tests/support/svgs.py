"""Invented drawings, in the manner of the programs that write SVG."""

_DOT = "data:image/gif;base64,R0lGODlhAQABAIAAAP8AAAAAACwAAAAAAQABAAACAkQBADs="
_XHTML = 'xmlns="http://www.w3.org/1999/xhtml"'
_BOX = 'width="90" height="90"'


def drawing(inside, attributes=""):
    namespaces = 'xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"'
    return f'<svg {namespaces} width="300" height="150" {attributes}>{inside}</svg>'


DRAWINGS = {
    "classes": drawing(
        "<style><![CDATA[:root{--a:teal} g>.a{fill:var(--a)} .b{font:20px serif;fill:red!important}]]></style>"
        f'<g><rect class="a" fill="red" {_BOX}/></g><text class="b" y="120" style="fill:blue">Tide</text>'
    ),
    "draw.io": drawing(
        '<switch><foreignObject width="100%" height="100%" requiredFeatures="http://www.w3.org/TR/SVG11/feature#Text">'
        f'<div {_XHTML} style="display:flex;align-items:unsafe center;justify-content:unsafe center;width:148px;'
        'height:1px;padding-top:70px;margin-left:11px"><div style="font-size:12px">Ticket <b>office</b><br/>'
        '<font color="red">cash only</font></div></div></foreignObject><text y="70">Ticket...</text></switch>'
        '<switch><g/><a xlink:href="https://a.example/"><text y="140">No labels here</text></a></switch>'
    ),
    "Mermaid": drawing(
        "<style>#m .node rect{fill:#eef;stroke:#93d} #m .label span{color:#a33} #m p{margin:0}</style>"
        f'<g class="node"><rect {_BOX}/><g class="label"><foreignObject width="120" height="24"><div {_XHTML} '
        'style="display:table-cell;white-space:nowrap"><span><p>Quay</p></span></div></foreignObject></g></g>',
        'id="m"',
    ),
    "matplotlib": drawing(
        '<defs><style>*{stroke-linejoin:round}</style><path id="A-1" d="M0 0h900v900z" transform="scale(.1)"/>'
        '<clipPath id="p"><rect width="70" height="70"/></clipPath></defs><g clip-path="url(#p)">'
        '<use xlink:href="#A-1" x="9" y="9" style="fill: #1f77b4; stroke: red; stroke-width: 99"/></g>'
        f'<image x="99" {_BOX} xlink:href="{_DOT}"/>'
    ),
    "Inkscape": drawing(
        '<linearGradient id="a"><stop style="stop-color:red"/><stop offset="1" stop-color="blue"/></linearGradient>'
        '<radialGradient id="b" xlink:href="#a" fx=".3" r=".3" spreadMethod="reflect"/><filter id="f">'
        '<feGaussianBlur stdDeviation="3"/></filter><marker id="m" overflow="visible"><circle r="5"/></marker>'
        f'<rect {_BOX} style="fill:url(#b);filter:url(#f)"/><path d="M99 9h50" stroke="red" marker-end="url(#m)"/>'
        '<flowRoot><rect width="200" height="99"/></flowRoot><text y="120" xml:space="preserve">a    b</text>'
    ),
    "Graphviz": '<!DOCTYPE svg PUBLIC "-//W3C//DTD SVG 1.1//EN" "http://localhost/svg11.dtd">'
    + drawing(
        '<g transform="rotate(3)"><title>a</title><a xlink:href="a.html" transform="translate(9)">'
        '<polygon fill="pink" points="0,0 90,0 90,90"/><text y="40">See <a fill="red">this</a> node</text></a></g>'
    ),
    "Illustrator": '<!DOCTYPE svg [<!ENTITY ai "http://a.example/ai"><!ENTITY st0 "fill:teal;">]>'
    + drawing(
        '<switch><foreignObject requiredExtensions="&ai;" width="1" height="1"><i:ref/></foreignObject>'
        f'<g i:extraneous="self"><rect style="&st0;" {_BOX}/></g></switch>',
        'xmlns:i="&ai;"',
    ),
}
