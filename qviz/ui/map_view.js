// The browser's half of map_view.py. Streamlit sends this text with every run, so all it does is fetch the real script.

function load({ plotly, map }) {
  const library = new Promise((resolve, reject) => {
    document.head.append(Object.assign(document.createElement("script"), { src: plotly, onload: resolve, onerror: reject }));
  });
  return Promise.all([import(new URL(map, location)), library]).then(([module]) => module);
}

export default function ({ data, parentElement, setTriggerValue }) {
  parentElement.style.minHeight = data.picture.height; // so that the page does not jump when the map arrives
  (window.qvizMapScript ??= load(data.scripts)).then(({ LiveMap }) => {
    parentElement.qvizSend = (event) => setTriggerValue("event", event);
    parentElement.qvizMap ??= new LiveMap(parentElement, (event) => parentElement.qvizSend(event));
    parentElement.qvizMap.show(data.picture);
  }, (error) => {
    console.error(error);
    parentElement.textContent = "The map could not be loaded. Reload the page to try again.";
  });
}
