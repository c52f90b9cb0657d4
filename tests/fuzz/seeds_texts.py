"""Writes small valid terrains, weather files, routes, climates and recipes.

python3 tests/fuzz/seeds_texts.py FOLDER
"""

import sys
from pathlib import Path

EPW_ROW = "{},1,1,{},60,?9,-8.0,-9.7,85,83700,0,0,181,0,0,0,0,0,0,0,270,3.0,2,2,7,20,9,9,30,0.04,0,88,0.2,{},1\n"
SEEDS = {
    "asc": [
        "ncols 3\nnrows 3\nxllcorner 10\nyllcorner 20\ncellsize 5\nNODATA_value -9999\n1 2 3\n4 5 6\n7 8,5 -9999\n",
        "NCOLS 2\r\nNROWS 2\r\nXLLCENTER 7.1\r\nYLLCENTER 46\r\ndx .001\r\ndy .002\r\nnodata nan\r\n900 950 990 1e3",
    ],
    "recipe": [
        "inputs: [a.obj, {path: b.glb, at: [1, 2, 3], turn: 5deg}]\nweather: {file: w.csv, wind: 3}\nstages: snow\n",
        "stages:\n- &a {effect: age, years: [1, 2], material: [x=iron], outputs: a.png}\n- *a\nimage-size: [64, 64]\n",
    ],
    "climate": ["year,ela\n1000,3180\n1850,3020\n", "years BP;warming\n900;-1,5\n0;0,5\n"],
    "route": [
        "time,x,y,z\n0,0,0,0\n1.5,1,0,2\n",
        "Walk\nZ (cm);X [cm];y\n1,5;0;0\n2;3;4\n",
        "# t x y z\n0 1 2 3\n1 2 3 4",
        "```csv\ntime,x,y,z\nms,[cm],-,(m)\n0,0,0,0\n5,1,0,2\n```\n",
    ],
    "weather": [
        "LOCATION,Town,,,,0,39.8,-104.6,-7,1650\n" + EPW_ROW.format(1995, 1, 999) + EPW_ROW.format(1991, 2, 0.5),
        "2005 10 1 0 0. 283 .1E-03 0. 277.8 78 0.6 87480.\n2005 10 1 1 0. 284 0. 0. 278 73 0. 87430.\n",
        "2005 10 1 .17 1.2 0 0 -99 10\n2005 10 2 .2 3 .1 9 -2 9\n",
        'Hut\n\nDatum;Zeit;Temp [°C];Wind (km/h);wd\n13.01.24;23:00;-1,5;"1.013,2";NW\n13.01.24;24:00;;4;calm\n',
        "time,temp,rain_mm,rh\n,K,,%\n2024-01-15T01:00+01:00,270,T,80%\n2024-01-15T02:00Z,NA,1,70\nTotal,,1,\n",
        "date\tt\tprecip\nMon, Jan 15th 2024 1:00 PM\t1\t0\n1/15/2024 2:00 PM\t2\t0\n45306.625\t3\t1\n",
        "year,month,day,hour,minute,sw_in,pressure\n2024,2,29,0,0,-1,850\n2024,2,29,0,10,5,851\n",
        "time (s),wind\n0,1\n60,2\n120,3\n600,4\n",
    ],
}

for target, seeds in SEEDS.items():
    folder = Path(sys.argv[1]) / target
    folder.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds):
        (folder / f"seed{number}").write_bytes(seed.encode())
